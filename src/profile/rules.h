/* Rules choose the algorithm of a collective. A list of them is the value of a profile key:
 *
 *     binomial if bytes<2KiB; pipeline segment=8KiB if ranks<=16 hosts>1; scatter-ring
 *
 * The first rule applies whose conditions all hold, and whose algorithm's needs the call meets. `auto` is a built-in
 * list, which also takes the calls that no rule does. */
#ifndef RMASIM_PROFILE_RULES_H
#define RMASIM_PROFILE_RULES_H

#include "base/error.h"

#include <stdint.h>

typedef enum {
    COLLECTIVE_BARRIER,
    COLLECTIVE_BCAST,
    COLLECTIVE_REDUCE,
    COLLECTIVE_ALLREDUCE,
    COLLECTIVE_GATHER,
    COLLECTIVE_SCATTER,
    COLLECTIVE_ALLGATHER,
    COLLECTIVE_ALLTOALL,
    COLLECTIVE_REDUCE_SCATTER,
    COLLECTIVE_SCAN,
    COLLECTIVE_KIND_COUNT
} collective_kind_t;

/* What a condition can ask about a call. docs/collectives.md defines each. */
typedef enum {
    FACT_BYTES,
    FACT_TOTAL,
    FACT_COUNT,
    FACT_RANKS,
    FACT_POW2,
    FACT_HOSTS,
    FACT_BLOCKING,
    FACT_VECTOR,
    FACT_NESTED,
    FACT_BCAST_LARGE,
    FACT_REDUCE_LARGE,
    FACT_KIND_COUNT
} fact_t;

/* What an algorithm can need of a call. */
enum {
    NEEDS_POWER_OF_TWO = 1 << 0,
    NEEDS_EVEN = 1 << 1,
    NEEDS_ONE_HOST = 1 << 2,
    NEEDS_TOP_LEVEL = 1 << 3,      /* it is not itself a step of a collective by host */
    NEEDS_PREFIX_BY_HOST = 1 << 4, /* it is an inclusive scan, and each host's ranks are consecutive */
};

typedef struct {
    double values[FACT_KIND_COUNT];
    unsigned meets; /* NEEDS_ bits */
} facts_t;

typedef struct {
    int algorithm;                 /* its row of algorithms.def */
    int64_t radix, segment, batch; /* 0 unless the rule gives them */
} choice_t;

typedef struct rules rules_t;

/* `key` names the collective, as "collective.bcast" does. Lists last as long as the process, so that a profile can be
 * copied like any value. The error leaves file and line to the caller. */
const rules_t *rules_parse(const char *key, const char *text, GError **error);

/* On one line, as rules_parse reads it. */
const char *rules_text(const rules_t *rules);

/* The words that the rules of that key can begin with, with `|` between, for g_free. */
char *rules_words(const char *key);

const choice_t *rules_choose(const rules_t *rules, const facts_t *facts);

#endif
