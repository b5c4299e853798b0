/* The messages of one collective call. The profile's rules choose an algorithm, whose phases are the schedule's stages.
 * An algorithm may also be composed of further collectives, inside each host or among the hosts' leaders, which the
 * rules choose for in turn.
 *
 * One schedule serves all members. Each has only a cursor into it. */
#ifndef RMASIM_ENGINE_SCHEDULE_H
#define RMASIM_ENGINE_SCHEDULE_H

#include "command/command.h"
#include "engine/host_map.h"
#include "engine/phase.h"
#include "profile/profile.h"

typedef struct {
    command_kind_t kind; /* a collective other than COMMAND_EXCHANGE */
    int root;
    int64_t bytes, element_bytes;
    const int64_t *counts; /* NULL, or each rank's bytes in place of `bytes` */
    bool nonblocking;
    bool of_library;   /* the library makes it for its own ends */
    bool on_each_host; /* it is one call for each host, whose root is the leader */
} collective_call_t;

typedef struct schedule schedule_t;

typedef struct {
    int rank;
    int stage, pass, index;
    int own; /* the rank as the stage counts it, or NOBODY */
} schedule_cursor_t;

/* `map` must outlive the schedule. */
schedule_t *schedule_new(const profile_t *profile, const host_map_t *map, const collective_call_t *call);
void schedule_free(schedule_t *schedule);

schedule_cursor_t schedule_start(const schedule_t *schedule, int rank);

/* Gives the next round in which the rank has something to do, or returns false. */
bool schedule_next(const schedule_t *schedule, schedule_cursor_t *cursor, round_t *round_p);

#endif
