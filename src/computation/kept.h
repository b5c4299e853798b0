/* The times of a run's bursts of computation, kept for another pass or another run. docs/computation.md has the file.
 *
 * A burst's key says where in the program it begins: see live/course.h. The same key may occur on several ranks. */
#ifndef RMASIM_COMPUTATION_KEPT_H
#define RMASIM_COMPUTATION_KEPT_H

#include "base/error.h"
#include "base/simtime.h"

enum { KEPT_MAX_BURSTS = 10000000 };

typedef struct {
    uint64_t key;
    int32_t rank;
    uint32_t end; /* stands for the call that ends it */
    simtime_t time, doubt;
    float next_least, sum; /* of its measurements in this run */
    uint16_t passes;       /* that have measured it */
    uint16_t used_in;      /* the latest pass that has met it, from 1 */
    bool may_move;         /* a value that the rank was given has decided it, so another rank may do it next time */
} kept_burst_t;

typedef struct kept kept_t;

kept_t *kept_new(int ranks);
void kept_free(kept_t *kept);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(kept_t, kept_free)

/* Refuses a file of another number of ranks. */
kept_t *kept_read(const char *path, int ranks, GError **error);
bool kept_write(const kept_t *kept, const char *path, GError **error);

/* Stands for the times, whichever file they are written to or read from. */
uint64_t kept_digest(const kept_t *kept);

/* The rank's own burst of that key. Failing that, the only one of that key, if it may move. Or NULL. */
kept_burst_t *kept_find(const kept_t *kept, uint64_t key, int rank);

/* For a burst that is not yet there under its key and rank. Returns false if there is no more room. */
bool kept_add(kept_t *kept, const kept_burst_t *burst);

/* How far a further measurement is from the burst's time, if that is more than a slower core explains; else 0. */
simtime_t kept_gross_difference(const kept_burst_t *burst, simtime_t time);

/* Takes note of a further measurement. Returns false while the bursts that end in its call have differed by more than
 * noise explains: they then do other work from run to run, though their keys are the same. */
bool kept_compare(kept_t *kept, const kept_burst_t *burst, simtime_t time);

/* Gives the burst the least of its times. */
void kept_measure_again(kept_burst_t *burst, simtime_t time);

/* Sets the doubt of a burst that was measured again, of which `suspect` would be in doubt after a single pass. That
 * stays so as far as its times vary, or those of all bursts do, since all of them may have had noise. */
void kept_judge(kept_t *kept, kept_burst_t *burst, simtime_t suspect);

#endif
