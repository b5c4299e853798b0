#include "trace/record/condenser.h"

#include "command/calls.h"

#include <glib.h>

/* Indexes of entries. */
typedef struct {
    int64_t first, last_work, end;
} loop_t;

struct condenser {
    GArray *loops;
    GArray *sources;       /* of int32_t, for each receive from any source that has a request */
    GHashTable *receiving; /* request to its index in `sources` */

    loop_t loop;    /* so far */
    unsigned tests; /* the test_bit of its calls */

    guint next_loop, next_source;
    bool has_worked; /* since the loop's last poll */
};

condenser_t *condenser_new(void)
{
    condenser_t *condenser = g_new(condenser_t, 1);
    *condenser = (condenser_t){.loops = g_array_new(FALSE, FALSE, sizeof(loop_t)),
                               .sources = g_array_new(FALSE, FALSE, sizeof(int32_t)),
                               .receiving = g_hash_table_new(NULL, NULL)};
    return condenser;
}

void condenser_free(condenser_t *condenser)
{
    g_array_unref(condenser->loops);
    g_array_unref(condenser->sources);
    g_hash_table_unref(condenser->receiving);
    g_free(condenser);
}

static unsigned test_bit(call_t call)
{
    static const call_t tests[] = {CALL_Test,    CALL_Testall,  CALL_Testany, CALL_Testsome, CALL_Request_get_status,
                                   CALL_Waitany, CALL_Waitsome, CALL_Iprobe,  CALL_Improbe,  CALL_Win_test};
    for (size_t i = 0; i < G_N_ELEMENTS(tests); i++)
        if (tests[i] == call)
            return 1U << i;
    return 0;
}

static bool is_work(int kind)
{
    return kind == COMMAND_COMPUTE || kind == COMMAND_SLEEP;
}

static bool is_idle(int kind)
{
    return kind == COMMAND_POLL || kind == COMMAND_CLOCK || kind == ENTRY_SPIN;
}

static bool awaits_source(const command_t *command)
{
    return command->kind == COMMAND_RECEIVE && command->peer == ANY_PEER && command->request != NO_REQUEST;
}

static void survey_sources(condenser_t *condenser, const command_t *command)
{
    void *request = GINT_TO_POINTER(command->request), *slot;
    if (command->kind == ENTRY_COMPLETION) {
        if (g_hash_table_steal_extended(condenser->receiving, request, NULL, &slot))
            g_array_index(condenser->sources, int32_t, GPOINTER_TO_UINT(slot)) = command->peer;
    } else if (awaits_source(command)) {
        g_hash_table_insert(condenser->receiving, request, GUINT_TO_POINTER(condenser->sources->len));
        g_array_append_val(condenser->sources, command->peer);
    } else if (command->request != NO_REQUEST && command->kind != COMMAND_CANCEL) {
        g_hash_table_remove(condenser->receiving, request);
    }
}

void condenser_survey(condenser_t *condenser, const entry_t *entry, int64_t index)
{
    const command_t *command = &entry->command;
    survey_sources(condenser, command);
    if (command->kind == ENTRY_COMPLETION)
        return;
    if (command->compute || is_work(command->kind))
        condenser->loop.last_work = index;
    if (is_idle(command->kind) || is_work(command->kind)) {
        if (!condenser->tests)
            condenser->loop.first = index;
        condenser->tests |= test_bit(command->call);
        return;
    }
    condenser->loop.end = index;
    /* MPI_Request_get_status leaves the request to a later wait. */
    if (condenser->tests &
        (test_bit(command->call) | (command->kind == COMMAND_WAIT ? test_bit(CALL_Request_get_status) : 0)))
        g_array_append_val(condenser->loops, condenser->loop);
    condenser->tests = 0;
}

bool condenser_apply(condenser_t *condenser, entry_t *entry, int64_t index)
{
    command_t *command = &entry->command;
    if (command->kind == ENTRY_COMPLETION)
        return false;
    if (awaits_source(command)) {
        command->peer = g_array_index(condenser->sources, int32_t, condenser->next_source++);
        command->flags |= command->peer == ANY_PEER ? 0 : FLAG_WILDCARD;
    }
    const loop_t *loop = condenser->next_loop < condenser->loops->len
                             ? &g_array_index(condenser->loops, loop_t, condenser->next_loop)
                             : NULL;
    if (!loop || index < loop->first)
        return true;
    if (index == loop->end) {
        condenser->next_loop++;
        command->flags &= ~FLAG_CONTINUED;
        return true;
    }

    /* Work stays. So does one poll between two pieces of it, which serves other ranks. */
    condenser->has_worked |= index == loop->first || command->compute || is_work(command->kind);
    if (is_work(command->kind))
        return true;
    if (!condenser->has_worked || index >= loop->last_work || command->kind != COMMAND_POLL)
        return false;
    condenser->has_worked = false;
    command->poll_calls = MIN(command->poll_calls, 1);
    return true;
}
