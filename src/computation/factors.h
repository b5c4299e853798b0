/* How much longer another machine takes than this one, for the computation after each call. docs/computation.md has
 * the file. A place is a call and its site, such as "MPI_Put halo.c:41". */
#ifndef RMASIM_COMPUTATION_FACTORS_H
#define RMASIM_COMPUTATION_FACTORS_H

#include "base/error.h"
#include "command/command.h"

enum { FACTORS_MAX_PLACES = 100000 };
#define FACTORS_LEAST 1e-3
#define FACTORS_MOST 1e3

typedef struct {
    GHashTable *of_place; /* doubles */
    double otherwise;
} factors_t;

factors_t *factors_read(const char *path, GError **error);
void factors_free(factors_t *factors);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(factors_t, factors_free)

/* For g_free. `site` may be NULL. */
char *factors_name_place(unsigned call, const char *site);

/* A trace need not have every poll and clock read, so the computation after one still has the factor from before. */
static inline bool factors_begin_at(const command_t *command)
{
    return !command_has(command->kind, TRAIT_PASSES_TIME) && !(command->flags & FLAG_CONTINUED) &&
           !(command->kind == COMMAND_PROBE && command->flags & FLAG_IMMEDIATE);
}

/* Returns 0 for a place without a factor of its own. */
double factors_at(const factors_t *factors, const char *place);

/* The text of a file begins with the first, and has the second for each place. */
GString *factors_begin_text(double otherwise);
void factors_add_text(GString *text, const char *place, double factor);

#endif
