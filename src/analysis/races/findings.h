/* A finding is the first race between two uses, and a count of all. */
#ifndef RMASIM_ANALYSIS_RACES_FINDINGS_H
#define RMASIM_ANALYSIS_RACES_FINDINGS_H

#include "analysis/races/state.h"

/* Why two uses may not be concurrent. All but the first two are for a pair of accumulates. */
typedef enum { CLASH_NONE, CLASH_PLAIN, CLASH_WINDOWS, CLASH_TYPES, CLASH_ALIGNMENT, CLASH_OPERATIONS } clash_t;

typedef struct {
    use_t use;
    int rank, thread;
} party_t;

typedef struct {
    party_t parties[2];
    clash_t clash;
    bool is_in_order; /* the first is known to have begun before the second */
    uint64_t flag;    /* as in races_t.flags */
    int64_t bytes;

    /* These are filled in when it is kept. */
    int window, owner; /* NO_WINDOW for other memory of that rank */
    int64_t offset;
    bool is_dynamic; /* so the offset is an address */
    char *window_name;
    int64_t count;
    uint64_t last_access;
} race_t;

static inline bool race_has_kind(const race_t *race, use_kind_t kind)
{
    return race->parties[0].use.kind == kind || race->parties[1].use.kind == kind;
}

void findings_open(races_t *races);
void findings_close(races_t *races);

static inline uint64_t findings_flag(const space_t *space, int64_t address)
{
    return space->number * UINT64_C(0x9e3779b97f4a7c15) + (uint64_t)address;
}

/* Whether one of the two only polls for the other, as MPI's unified model allows. That may show only later. */
bool findings_is_polling(const races_t *races, const race_t *race);

/* An access counts once for each finding. `space` is NULL for a buffer at no known place. */
void findings_add(races_t *races, race_t race, uint64_t access, const space_t *space, int64_t address);

/* Those that are neither polling nor suppressed, one for each pair of lines. */
json_t *findings_report(races_t *races);

/* wording.c */
const char *wording_place(const races_t *races, const party_t *party);
/* All that a suppression may name it by. */
GPtrArray *wording_names(const races_t *races, const party_t *party);
const char *wording_deed(const party_t *party);
json_t *wording_describe(const races_t *races, const race_t *race);
/* Adds a caveat for whatever has kept the check from being whole. */
void wording_warn(const races_t *races);

#endif
