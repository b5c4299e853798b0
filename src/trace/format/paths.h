/* The call paths of a trace. They change no time, so they are comments, and every release can replay the trace.
 *
 *   #@path 7 library=gmr_flush@gmr_flush+0x5c user=count@armci.c:33
 *   0 win_flush 1 at=armci.c:33 #@7
 *
 * A line without such a mark has the first path that ends at its at=. */
#ifndef RMASIM_TRACE_FORMAT_PATHS_H
#define RMASIM_TRACE_FORMAT_PATHS_H

#include "base/error.h"
#include "trace/format/names.h"

/* The paths that one trace has defined so far. */
typedef struct path_labels path_labels_t;

path_labels_t *path_labels_new(void);
void path_labels_free(path_labels_t *labels);

/* Gives the last line of the text that path, which must be from one set for all lines. */
void path_labels_print(path_labels_t *labels, GString *text, const call_path_t *path);

/* Reads what follows the # of any comment. `*site_p` is the site that it marks, or 0. */
bool path_labels_read(path_labels_t *labels, char *comment, names_t *sites, unsigned *site_p, GError **error);

#endif
