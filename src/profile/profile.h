/* A profile: the protocols and costs of an MPI library. profile_keys.def lists its keys. */
#ifndef RMASIM_PROFILE_PROFILE_H
#define RMASIM_PROFILE_PROFILE_H

#include "base/error.h"
#include "base/simtime.h"

enum { SELF_LOOPBACK, SELF_COPY };
enum { DIRECT_NONE, DIRECT_SELF, DIRECT_ALLOCATED, DIRECT_ALL };
enum { RENDEZVOUS_NIC, RENDEZVOUS_SOFTWARE };
enum { PROGRESS_NIC, PROGRESS_MPI, PROGRESS_THREAD };
enum { WTIME_SERVES, WTIME_IGNORES };
enum { TRANSFER_NIC, TRANSFER_CONTIGUOUS, TRANSFER_SOFTWARE };
enum { COMPLETION_ACK, COMPLETION_FLUSH };
enum { DYNAMIC_REGISTERED, DYNAMIC_SOFTWARE, DYNAMIC_LOOKUP };
enum { NIC_TYPES_ALL, NIC_TYPES_WORDS, NIC_TYPES_INT64, NIC_TYPES_NONE };
enum { NIC_OPERATIONS_ALL, NIC_OPERATIONS_BITWISE, NIC_OPERATIONS_SUM };
enum { NIC_NEEDS_NOTHING, NIC_NEEDS_LONE_RANKS, NIC_NEEDS_HINT };
enum { FALLBACK_SOFTWARE, FALLBACK_ORIGIN };
enum { ACCUMULATE_LOCK_UNLESS_EXCLUSIVE, ACCUMULATE_LOCK_ALWAYS };
enum { LOCK_QUEUE, LOCK_LAZY, LOCK_PIGGYBACK, LOCK_ATOMIC };
enum { LOCK_ALL_FAN_OUT, LOCK_ALL_SEQUENTIAL, LOCK_ALL_ON_DEMAND, LOCK_ALL_LEADER };
enum { FLUSH_TARGET, FLUSH_WINDOW };
enum { FLUSH_LOCAL_LOCAL, FLUSH_LOCAL_REMOTE };
enum { FENCE_BARRIER, FENCE_REDUCE_SCATTER };
enum { NOSUCCEED_BARRIER, NOSUCCEED_SKIP };
enum { PSCW_MESSAGE, PSCW_ATOMIC, PSCW_SLOTS };
enum { START_BLOCKS, START_DEFERS };
enum { BARRIER_DISSEMINATION, BARRIER_DOUBLING, BARRIER_TREE, BARRIER_LINEAR };
enum { BCAST_AUTO, BCAST_BINOMIAL, BCAST_SCATTER_ALLGATHER, BCAST_LINEAR };
enum { ALLREDUCE_AUTO, ALLREDUCE_DOUBLING, ALLREDUCE_RABENSEIFNER, ALLREDUCE_RING, ALLREDUCE_REDUCE_BCAST };

/* A FACTOR is a NUMBER above 0. */
typedef enum {
    KEY_TIME,
    KEY_SIZE,
    KEY_COUNT,
    KEY_BANDWIDTH,
    KEY_RATE,
    KEY_SPEED,
    KEY_NUMBER,
    KEY_FACTOR,
    KEY_CHOICE
} key_type_t;

#define FIELD_TIME simtime_t
#define FIELD_SIZE int64_t
#define FIELD_COUNT int64_t
#define FIELD_BANDWIDTH double
#define FIELD_RATE double
#define FIELD_SPEED double
#define FIELD_NUMBER double
#define FIELD_FACTOR double

typedef struct {
#define KEY(field, name, type, fallback, help) FIELD_##type field;
#define CHOICE(field, name, words, help) int field;
#include "profile/keys.def"
#undef KEY
#undef CHOICE
} profile_t;

typedef struct {
    const char *name;
    key_type_t type;
    const char *fallback; /* the default; for a choice, all its words with `|` between */
    const char *help;
    size_t offset;
} profile_key_t;

const profile_key_t *profile_keys(int *count_p);
const profile_key_t *profile_find_key(const char *name, GError **error);

void profile_init(profile_t *profile);

/* The error leaves file and line to the caller. */
bool profile_set(profile_t *profile, const char *name, const char *value, GError **error);

/* For keys other than choices, in seconds, bytes and so on. */
double profile_get_number(const profile_t *profile, const profile_key_t *key);
void profile_set_number(profile_t *profile, const profile_key_t *key, double value);

/* The value as a profile file would have it, for g_free. */
char *profile_format(const profile_t *profile, const profile_key_t *key);

/* Applies a file, or the profile of that name in `shipped_folder`, after those that it inherits from. */
bool profile_load(profile_t *profile, const char *name, const char *shipped_folder, GError **error);

/* Refuses values that contradict each other. */
bool profile_check(const profile_t *profile, GError **error);

/* The time that `bytes` take at a profile's bandwidth. */
static inline simtime_t profile_time_at(double bandwidth, int64_t bytes)
{
    return bandwidth > 0 ? simtime_from_seconds((double)bytes / bandwidth) : 0;
}

/* The time of `count` things that take `each`. */
static inline simtime_t profile_time_of(simtime_t each, int64_t count)
{
    simtime_t total;
    return __builtin_mul_overflow(each, count, &total) || total > SIMTIME_LIMIT ? SIMTIME_LIMIT : total;
}

#endif
