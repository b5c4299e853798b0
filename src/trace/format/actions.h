/* The vocabulary of trace files, for the parser and the printer alike. A line is
 *
 *   RANK ACTION ARGUMENT... KEY=VALUE... FLAG...
 *
 * Add to what is here, but change nothing. Version 2 of the format has the actions on files, and only a trace that
 * has one of them is written with it. */
#ifndef RMASIM_TRACE_FORMAT_ACTIONS_H
#define RMASIM_TRACE_FORMAT_ACTIONS_H

#include "command/calls.h"
#include "trace/format/entry.h"

#include <glib.h>

#define TRACE_MAGIC "rmasim-trace"
enum { TRACE_VERSION = 2 };

static inline int trace_version_of(const command_t *command)
{
    bool is_partitioned = (command->kind == COMMAND_SEND || command->kind == COMMAND_RECEIVE) && command->channel;
    return command_family(command->kind) == FAMILY_FILE || command->thread || is_partitioned ? 2 : 1;
}

/* X(constant, name as an argument, key) */
#define TRACE_FIELDS(X) \
    X(TARGET, "TARGET", NULL) \
    X(SOURCE, "SOURCE", NULL) \
    X(TAG, "TAG", NULL) \
    X(WANTED_TAG, "TAG", NULL) \
    X(BYTES, "BYTES", NULL) \
    X(DISPLACEMENT, "DISPLACEMENT", NULL) \
    X(ADDRESS, "ADDRESS", NULL) \
    X(RANKS, "RANKS", NULL) \
    X(SIZES, "SIZES", NULL) \
    X(NEW, "NEW", NULL) \
    X(COLOR, "COLOR", NULL) \
    X(KEY, "KEY", NULL) \
    X(LEVEL, "LEVEL", NULL) \
    X(POLLS, "COUNT", NULL) \
    X(MESSAGE, "MESSAGE", NULL) \
    X(DURATION, "TIME", NULL) \
    X(WORK, "TIME|FLOPS", NULL) \
    X(NAME, "NAME", NULL) \
    X(AWAITED, "THREAD", NULL) \
    X(CHANNEL, NULL, "channel") \
    X(JOIN_TAG, NULL, "tag") \
    X(ROOT, NULL, "root") \
    X(TO, NULL, "to") \
    X(FROM, NULL, "from") \
    X(OP, "OP", "op") \
    X(TYPE, "TYPE", "type") \
    X(UNIT, NULL, "unit") \
    X(NEW_WIN, NULL, "win") \
    X(WIN, NULL, "win") \
    X(COMM, NULL, "comm") \
    X(REQUEST, NULL, "req") \
    X(REQUESTS, NULL, "req") \
    X(BLOCKS, NULL, "blocks") \
    X(TARGET_BLOCKS, NULL, "target_blocks") \
    X(RESULT_BLOCKS, NULL, "result_blocks") \
    X(THREAD, NULL, "thread") \
    X(CALL, NULL, "call") \
    X(AT, NULL, "at")

#define FIELD_CONSTANT(constant, name, key) FIELD_##constant,
typedef enum { FIELD_NONE, TRACE_FIELDS(FIELD_CONSTANT) FIELD_END } field_t;

#define FIELD_BIT(field) (UINT64_C(1) << (field))

enum { MAX_ARGUMENTS = 5 };

typedef struct {
    const char *name;
    int kind;
    call_t call;                          /* unless the line names another */
    uint8_t arguments[MAX_ARGUMENTS + 1]; /* of field_t, up to FIELD_NONE */
    uint64_t keys;                        /* FIELD_BITs. With FIELD_REQUEST, the action needs a request */
    uint32_t implied;                     /* flags that the action stands for */
    /* The further arguments of SimGrid's form, each optional: datatype, other datatype, root, flops, other count. */
    const char *simgrid;
    window_flavor_t flavor; /* of the window that it creates */
} action_t;

typedef struct {
    const char *name;
    uint32_t flag;
} flag_word_t;

/* Both end with a NULL name. */
extern const action_t trace_actions[];
extern const flag_word_t trace_flag_words[];

const char *field_name(field_t field);
const char *field_key(field_t field);

static inline uint64_t action_keys(const action_t *action)
{
    return action->keys | FIELD_BIT(FIELD_THREAD) | FIELD_BIT(FIELD_CALL) | FIELD_BIT(FIELD_AT);
}

/* A line may name those of them that have a word. */
static inline uint32_t action_flags(const action_t *action)
{
    bool has_source = action->arguments[0] == FIELD_SOURCE;
    return (command_flags(action->kind) & ~(has_source ? 0 : FLAG_WILDCARD)) | FLAG_CONTINUED;
}

/* The entry of a line that names this action, and says nothing else. */
entry_t action_defaults(const action_t *action);

/* The action for the command, or NULL if a trace does not hold its kind. */
const action_t *action_for(const command_t *command);

/* "put TARGET DISPLACEMENT BYTES [win=] ...", for g_free. */
char *action_usage(const action_t *action);

#endif
