/* What changed from one saved run, A, to another, B. docs/comparing.md describes the layout. */
#ifndef RMASIM_REPORT_COMPARISON_H
#define RMASIM_REPORT_COMPARISON_H

#include "report/fields.h"

typedef struct {
    const char *path;
    json_t *document; /* of a whole run */
} compared_t;

/* `limit` is the share by which B may be slower, or NAN. The field `fails` tells whether it is slower than that. */
json_t *comparison_make(compared_t a, compared_t b, double limit);

/* For a terminal, and for g_free. */
char *comparison_text(const json_t *comparison);

bool comparison_write_page(const char *path, const json_t *comparison, GError **error);

#endif
