/* The messages of collective algorithms, as pure arithmetic. A schedule is a few phases, each a series of rounds. */
#ifndef RMASIM_ENGINE_SCHEDULE_H
#define RMASIM_ENGINE_SCHEDULE_H

#include "command/command.h"
#include "profile/profile.h"

enum { NOBODY = -1, SCHEDULE_MAX_PHASES = 3 };

typedef struct {
    int send_to, receive_from; /* or NOBODY */
    int64_t send_bytes;
    bool reduces;  /* what it receives */
    bool overlaps; /* the next round starts without waiting for this one */
} round_t;

/* One rank's view of a collective. Ranks count from the root. */
typedef struct {
    int rank, size;
    int64_t bytes;
    const int64_t *counts; /* NULL, or each rank's bytes in place of `bytes` */
    bool splits;           /* `bytes` is the whole, of which each rank has a share */
    bool reduces;
} shape_t;

/* Fills in that round, or returns false if the phase has fewer. */
typedef bool (*phase_t)(const shape_t *shape, int index, round_t *round);

typedef struct {
    shape_t shape;
    int root;
    phase_t phases[SCHEDULE_MAX_PHASES];
    int phase, index;
} schedule_t;

/* `kind` is a collective other than COMMAND_EXCHANGE. `counts` must outlive the schedule. */
schedule_t schedule_make(const profile_t *profile, command_kind_t kind, int rank, int size, int root, int64_t bytes,
                         const int64_t *counts);

/* Gives the next round in which the rank sends or receives, or returns false. */
bool schedule_next(schedule_t *schedule, round_t *round_p);

#endif
