/* How much longer another machine takes than this one, for the computation before each call. docs/computation.md has
 * the file. A place is a call and its site, such as "MPI_Put halo.c:41". */
#ifndef RMASIM_COMPUTATION_FACTORS_H
#define RMASIM_COMPUTATION_FACTORS_H

#include "base/error.h"

enum { FACTORS_MAX_PLACES = 100000 };
#define FACTORS_LEAST 1e-3
#define FACTORS_MOST 1e3

typedef struct {
    GHashTable *of_place; /* doubles */
    double otherwise, least;
} factors_t;

factors_t *factors_read(const char *path, GError **error);
void factors_free(factors_t *factors);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(factors_t, factors_free)

/* For g_free. `site` may be NULL. */
char *factors_name_place(unsigned call, const char *site);

double factors_at(const factors_t *factors, const char *place);

/* The text of a file begins with the first, and has the second for each place. */
GString *factors_begin_text(double otherwise);
void factors_add_text(GString *text, const char *place, double factor);

#endif
