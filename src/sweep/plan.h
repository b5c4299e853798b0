/* What a sweep runs. A key has a list of values. An axis is one key, or several whose values go in step. A point is
 * one value of each axis; the last axis changes fastest. A run is a point under one of its repeated seeds. */
#ifndef RMASIM_SWEEP_PLAN_H
#define RMASIM_SWEEP_PLAN_H

#include "report/page.h"

enum { SWEEP_MAX_RUNS = 100000, SWEEP_MAX_KEYS = 64 };

typedef enum {
    SWEEP_OPTION,     /* --KEY=VALUE */
    SWEEP_SETTING,    /* --set KEY=VALUE */
    SWEEP_PLACEHOLDER /* nothing but {KEY} in the command, which the other kinds may have too */
} sweep_key_kind_t;

typedef struct {
    char *name;
    sweep_key_kind_t kind;
    char **values;
    int count;
    bool paired; /* with the key before it */
    int stride;  /* runs from one value to the next */
} sweep_key_t;

typedef struct {
    char **options;   /* from "run" or "replay" on */
    char **arguments; /* the program and its own, or the trace */
    sweep_key_t keys[SWEEP_MAX_KEYS];
    int key_count;
    bool repeated; /* the last key is the seed of the repeats */
    bool weak;     /* the work grows with the ranks */
    /* Set by sweep_plan_finish. */
    int runs, repeats;
    const sweep_key_t *compared; /* speed-up is over its first value; NULL if there are only repeats */
} sweep_plan_t;

void sweep_plan_clear(sweep_plan_t *plan);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(sweep_plan_t, sweep_plan_clear)

/* From "KEY=V1,V2,...", where "\," is a comma in a value. */
bool sweep_plan_vary(sweep_plan_t *plan, const char *text, bool paired, GError **error);
/* After the last sweep_plan_vary. */
bool sweep_plan_repeat(sweep_plan_t *plan, int repeats, guint32 first_seed, GError **error);
/* Checks the whole. `compared` names a key, or is NULL for np or else the last. */
bool sweep_plan_finish(sweep_plan_t *plan, const char *compared, GError **error);

json_t *sweep_plan_to_json(const sweep_plan_t *plan);
bool sweep_plan_from_json(sweep_plan_t *plan, json_t *json, GError **error);

/* The keys that tell points apart. */
static inline int sweep_plan_point_keys(const sweep_plan_t *plan)
{
    return plan->key_count - plan->repeated;
}

static inline int sweep_key_position(const sweep_key_t *key, int run)
{
    return run / key->stride % key->count;
}

static inline const char *sweep_key_value(const sweep_key_t *key, int run)
{
    return key->values[sweep_key_position(key, run)];
}

/* The option that sets a key to a value, or NULL for a placeholder. All results from here on are for g_free. */
char *sweep_key_option(const sweep_key_t *key, const char *value);

/* The arguments of rmasim for a run, with the words of `extra` among the options. For g_strfreev. */
char **sweep_plan_command(const sweep_plan_t *plan, int run, const char *const *extra);

/* Those before the program or trace. */
char **sweep_plan_options(const sweep_plan_t *plan, int run);

/* Whether the text has a {KEY}. */
bool sweep_plan_is_named_in(const sweep_plan_t *plan, const char *text);

/* The value of the last `name` among a command's options, or NULL. It is no copy. */
const char *sweep_find_option(char **options, const char *name);

/* "np=4, profile=ideal" */
char *sweep_plan_describe(const sweep_plan_t *plan, int run);
/* The command as it was given, quoted for a shell. */
char *sweep_plan_title(const sweep_plan_t *plan);

/* Names that stay the same when values are added or reordered. Stored sweeps depend on them. */
char *sweep_plan_id(const sweep_plan_t *plan);
char *sweep_plan_run_id(const sweep_plan_t *plan, int run);

#endif
