/* Runs that differ only in the network or the profile share their computation: the first keeps what it has measured,
 * and the others use that. Such runs are a group. */
#ifndef RMASIM_SWEEP_SHARING_H
#define RMASIM_SWEEP_SHARING_H

#include "sweep/sweep.h"

typedef struct sweep_sharing sweep_sharing_t;

/* `pending` are the runs to come, as ints. Returns NULL if no runs can share. */
sweep_sharing_t *sweep_sharing_new(const sweep_t *sweep, const GArray *pending);
void sweep_sharing_free(sweep_sharing_t *sharing);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(sweep_sharing_t, sweep_sharing_free)

/* The others take NULL too. A run must wait while the first of its group is under way. */
bool sweep_sharing_holds_back(const sweep_sharing_t *sharing, int run);

/* For a run that starts: its option, for g_free, or NULL. */
char *sweep_sharing_start(sweep_sharing_t *sharing, int run);
void sweep_sharing_end(sweep_sharing_t *sharing, int run, bool has_succeeded);

#endif
