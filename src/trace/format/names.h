/* Numbers from 1 for call sites. Several may have one name, and differ in their paths. */
#ifndef RMASIM_TRACE_FORMAT_NAMES_H
#define RMASIM_TRACE_FORMAT_NAMES_H

#include "base/call_path.h"

enum { MAX_SITES = 1 << 20, MAX_SITE_BYTES = 4096 };

typedef struct names names_t;

names_t *names_new(void);
void names_free(names_t *names);

/* The first site of that name. Returns 0 past either limit. */
unsigned names_number(names_t *names, const char *name);

/* The same for a site with that path, which also names it. The first site of that name takes it, unless it has one. */
unsigned names_number_path(names_t *names, const frame_t *frames, int count);

/* States those limits, and returns false. */
bool names_refuse(GError **error);

/* Valid UTF-8, or NULL if there is no such site. Equal names are equal pointers. */
const char *names_text(const names_t *names, unsigned number);

/* NULL if it has none. */
const call_path_t *names_path(const names_t *names, unsigned number);

#endif
