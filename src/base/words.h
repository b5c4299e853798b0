/* Command lines as the user is shown them. */
#ifndef RMASIM_BASE_WORDS_H
#define RMASIM_BASE_WORDS_H

/* The words as one line that a shell would split into them again, with quotes only where needed. For g_free. */
char *words_quote(char *const *words);

#endif
