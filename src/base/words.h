/* Command lines as the user is shown them, and words that the user has misspelt. */
#ifndef RMASIM_BASE_WORDS_H
#define RMASIM_BASE_WORDS_H

/* The words as one line that a shell would split into them again, with quotes only where needed. For g_free. */
char *words_quote(char *const *words);

/* The one of `known`, which ends in NULL, that `word` is most likely a slip for; or NULL if none is close. */
const char *words_closest(const char *word, const char *const *known);

#endif
