/* Slurm's lists of names, such as "login,rack[1-2]-node[01-16,20]". Commas or blanks part the items. A name has any
 * number of brackets, and each range in them is padded with zeros to the width of its first number. */
#ifndef RMASIM_PLATFORM_HOSTLIST_H
#define RMASIM_PLATFORM_HOSTLIST_H

#include "base/error.h"

enum { HOSTLIST_MAX_NAME_BYTES = 255 };

typedef bool (*hostlist_visitor_t)(void *context, const char *name, GError **error);

/* Visits the names in order. A list of more than `most` is refused before any is made. The error leaves the place to
 * the caller. */
bool hostlist_expand(const char *list, int most, hostlist_visitor_t visit, void *context, GError **error);

/* Up to the first of those characters that is outside brackets. */
size_t hostlist_span(const char *list, const char *separators);

#endif
