/* A profile: the protocols and costs of an MPI library. keys.def lists its keys. */
#ifndef RMASIM_PROFILE_PROFILE_H
#define RMASIM_PROFILE_PROFILE_H

#include "base/error.h"
#include "base/simtime.h"
#include "profile/protocols.h"
#include "profile/rules.h"

#define WORD_OF_ROW(constant, word, table) WORD(constant, word)

/* An enum for each choice: lock_protocol_t, progress_mode_t and so on. */
#define KEY(field, name, type, fallback, help)
#define CHOICE(field, name, help, words) typedef enum { words } field##_t;
#define WORD(constant, word) constant,
#include "profile/keys.def"
#undef KEY
#undef CHOICE
#undef WORD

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
    KEY_CHOICE,
    KEY_RULES
} key_type_t;

#define FIELD_TIME simtime_t
#define FIELD_SIZE int64_t
#define FIELD_COUNT int64_t
#define FIELD_BANDWIDTH double
#define FIELD_RATE double
#define FIELD_SPEED double
#define FIELD_NUMBER double
#define FIELD_FACTOR double
#define FIELD_RULES const rules_t *

typedef struct {
#define KEY(field, name, type, fallback, help) FIELD_##type field;
#define CHOICE(field, name, help, words) field##_t field;
#include "profile/keys.def" /* NOLINT(readability-duplicate-include) */
#undef KEY
#undef CHOICE
    bool is_calibrated;     /* a file has set costs, and not called them round figures */
    unsigned round_storage; /* the profile_storage_bit of each key whose value is a round figure */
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

/* A bit for each key of the storage, and 0 for any other key. */
unsigned profile_storage_bit(const profile_key_t *key);

void profile_init(profile_t *profile);

/* The error leaves file and line to the caller. */
bool profile_set(profile_t *profile, const char *name, const char *value, GError **error);

/* The words of a choice, or the algorithms that rules can name, with `|` between, for g_free. NULL for a number. */
char *profile_words(const profile_key_t *key);

/* For numbers, in seconds, bytes and so on. */
double profile_get_number(const profile_t *profile, const profile_key_t *key);
void profile_set_number(profile_t *profile, const profile_key_t *key, double value);

/* The value as a profile file would have it, for g_free. */
char *profile_format(const profile_t *profile, const profile_key_t *key);

/* Applies a file, or the profile of that name in `shipped_folder`, after those that it inherits from and includes. */
bool profile_load(profile_t *profile, const char *name, const char *shipped_folder, GError **error);

/* Refuses values that contradict each other. */
bool profile_check(const profile_t *profile, GError **error);

/* False for a build of the library that knows nothing of a host's ranks: it has no lock or collective in their memory.
 */
static inline bool profile_shares_memory(const profile_t *profile)
{
    return profile->shm_direct != DIRECT_SELF_TRANSFERS;
}

/* The time that `bytes` take at a profile's bandwidth. */
static inline simtime_t profile_time_at(double bandwidth, int64_t bytes)
{
    return bytes && bandwidth > 0 ? simtime_from_seconds((double)bytes / bandwidth) : 0;
}

/* The time of `count` things that take `each`. */
static inline simtime_t profile_time_of(simtime_t each, int64_t count)
{
    simtime_t total;
    return __builtin_mul_overflow(each, count, &total) || total > SIMTIME_LIMIT ? SIMTIME_LIMIT : total;
}

#endif
