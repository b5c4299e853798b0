/* A caller is one frame of the stack at an MPI call, as a rank can tell it without debugging information. A
 * COMMAND_SITE has a list of them, innermost first.
 *
 * Only the engine knows whose code a caller is, and so where a path ends. It leaves its verdict on each caller in a
 * table that all ranks can read. A rank that finds none walks further than it need, and the engine cuts the list. So a
 * verdict saves time, and changes no site. */
#ifndef RMASIM_COMMAND_CALLERS_H
#define RMASIM_COMMAND_CALLERS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A path ends after so many frames, or after so many of a stripped program. */
enum { MAX_CALLERS = 64, MAX_UNNAMED_CALLERS = 8 };

/* A rank numbers its sites from 1. Any further ones stay unknown. */
enum { MAX_OWN_SITES = 1 << 18 };

typedef enum { CALLER_IN_PROGRAM, CALLER_IN_SHARED_LIBRARY, CALLER_IN_SCRIPT, CALLER_KIND_COUNT } caller_kind_t;

typedef struct {
    caller_kind_t kind;
    const char *file;     /* empty if the code is in none */
    const char *function; /* of a script; else empty */
    uint64_t position;    /* the line of a script; else an address in the file */
} caller_t;

/* It is the same in every process. */
uint64_t caller_key(const caller_t *caller);

/* A hash of a list of keys or addresses, from that of all but the last. */
static inline uint64_t callers_mix(uint64_t hash, uint64_t last)
{
    hash = (hash ^ last) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 32;
}

/* Appends a caller to a list, and returns the new end. `previous` is NULL for the first. */
char *caller_encode(char *end, const caller_t *caller, const caller_t *previous);

/* The most bytes that this takes. */
size_t caller_bound(const caller_t *caller);

/* Returns the number of callers, whose texts point into the list, or 0 if it is damaged. */
int callers_decode(const char *list, size_t bytes, caller_t callers[MAX_CALLERS]);

typedef enum { VERDICT_NONE, VERDICT_GOES_ON, VERDICT_UNNAMED, VERDICT_ENDS } verdict_t;

/* Whether the path ends at a caller with that verdict. `*unnamed_p` is 0 at first. */
static inline bool verdict_ends_path(verdict_t verdict, int *unnamed_p)
{
    return verdict == VERDICT_ENDS || (verdict == VERDICT_UNNAMED && ++*unnamed_p == MAX_UNNAMED_CALLERS);
}

/* An open hash table, empty if all 0. It drops a verdict for which it has no room. */
enum { VERDICT_SLOTS = 1 << 13 };
typedef struct {
    _Atomic uint64_t slots[VERDICT_SLOTS];
} verdicts_t;

void verdicts_add(verdicts_t *verdicts, uint64_t key, verdict_t verdict);
verdict_t verdicts_find(const verdicts_t *verdicts, uint64_t key);

#endif
