/* Loops make a trace say the same again and again, after the rank. The entries of such lines are kept, to spare their
 * parsing. */
#ifndef RMASIM_TRACE_REPLAY_KNOWN_LINES_H
#define RMASIM_TRACE_REPLAY_KNOWN_LINES_H

#include "trace/format/entry.h"

/* For g_free. */
typedef struct known_lines known_lines_t;
known_lines_t *known_lines_new(void);

/* The entry of that text, or NULL. */
const entry_t *known_lines_find(known_lines_t *known, const char *text);

/* Offers the entry of the text that was last looked for. That text alone must decide it. */
void known_lines_offer(known_lines_t *known, const entry_t *entry);

#endif
