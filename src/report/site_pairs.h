/* Finds each call site of one run in another, although an edit of the program may have moved its line. */
#ifndef RMASIM_REPORT_SITE_PAIRS_H
#define RMASIM_REPORT_SITE_PAIRS_H

#include "report/fields.h"
#include "report/parts.h"

/* One MPI call at one line, over all its windows and paths. The texts are the document's, and empty if unknown. */
typedef struct {
    const char *call, *source, *function;
    double count;
    double seconds[PART_COUNT];
} line_t;

typedef struct {
    line_t of[2]; /* `call` is NULL in the run that does not have it */
} site_pair_t;

/* Of site_pair_t. Lines are paired in their order if both runs have as many with that call in that function and file.
 * Otherwise only equal lines are. */
GArray *site_pairs_find(const json_t *sites_of_a, const json_t *sites_of_b);

/* The seconds of a part, in anything that has `time` and `waits`. */
static inline double field_part(const json_t *object, int part)
{
    return field_number(field(object, part < PART_WAITS ? "time" : "waits"), part_name(part));
}

#endif
