/* Numbers from 1 for the names of call sites. */
#ifndef RMASIM_TRACE_FORMAT_NAMES_H
#define RMASIM_TRACE_FORMAT_NAMES_H

#include <glib.h>

enum { MAX_SITES = 1 << 20, MAX_SITE_BYTES = 4096 };

typedef struct names names_t;

names_t *names_new(void);
void names_free(names_t *names);

/* Returns 0 past either limit. */
unsigned names_number(names_t *names, const char *name);

/* Valid UTF-8, or NULL if there is no such site. */
const char *names_text(const names_t *names, unsigned number);

#endif
