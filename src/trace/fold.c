#include "trace/fold.h"

#include "channel/calls.h"

#include <glib.h>

/* Indexes of entries. */
typedef struct {
    int64_t first, last_work, end;
} loop_t;

struct fold {
    GArray *loops;
    GArray *sources;       /* of int32_t, for each receive from any source that has a request */
    GHashTable *receiving; /* request to its index in `sources` */

    loop_t loop;    /* so far */
    unsigned tests; /* the test_bit of its calls */

    guint next_loop, next_source;
    bool has_worked; /* since the loop's last poll */
};

fold_t *fold_new(void)
{
    fold_t *fold = g_new(fold_t, 1);
    *fold = (fold_t){.loops = g_array_new(FALSE, FALSE, sizeof(loop_t)),
                     .sources = g_array_new(FALSE, FALSE, sizeof(int32_t)),
                     .receiving = g_hash_table_new(NULL, NULL)};
    return fold;
}

void fold_free(fold_t *fold)
{
    g_array_unref(fold->loops);
    g_array_unref(fold->sources);
    g_hash_table_unref(fold->receiving);
    g_free(fold);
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

static void survey_sources(fold_t *fold, const command_t *command)
{
    void *request = GINT_TO_POINTER(command->request), *slot;
    if (command->kind == ENTRY_COMPLETION) {
        if (g_hash_table_steal_extended(fold->receiving, request, NULL, &slot))
            g_array_index(fold->sources, int32_t, GPOINTER_TO_UINT(slot)) = command->peer;
    } else if (awaits_source(command)) {
        g_hash_table_insert(fold->receiving, request, GUINT_TO_POINTER(fold->sources->len));
        g_array_append_val(fold->sources, command->peer);
    } else if (command->request != NO_REQUEST && command->kind != COMMAND_CANCEL) {
        g_hash_table_remove(fold->receiving, request);
    }
}

void fold_survey(fold_t *fold, const entry_t *entry, int64_t index)
{
    const command_t *command = &entry->command;
    survey_sources(fold, command);
    if (command->kind == ENTRY_COMPLETION)
        return;
    if (command->compute || is_work(command->kind))
        fold->loop.last_work = index;
    if (is_idle(command->kind) || is_work(command->kind)) {
        if (!fold->tests)
            fold->loop.first = index;
        fold->tests |= test_bit(command->call);
        return;
    }
    fold->loop.end = index;
    /* MPI_Request_get_status leaves the request to a later wait. */
    if (fold->tests &
        (test_bit(command->call) | (command->kind == COMMAND_WAIT ? test_bit(CALL_Request_get_status) : 0)))
        g_array_append_val(fold->loops, fold->loop);
    fold->tests = 0;
}

bool fold_apply(fold_t *fold, entry_t *entry, int64_t index)
{
    command_t *command = &entry->command;
    if (command->kind == ENTRY_COMPLETION)
        return false;
    if (awaits_source(command)) {
        command->peer = g_array_index(fold->sources, int32_t, fold->next_source++);
        command->flags |= command->peer == ANY_PEER ? 0 : FLAG_WILDCARD;
    }
    const loop_t *loop =
        fold->next_loop < fold->loops->len ? &g_array_index(fold->loops, loop_t, fold->next_loop) : NULL;
    if (!loop || index < loop->first)
        return true;
    if (index == loop->end) {
        fold->next_loop++;
        command->flags &= ~FLAG_CONTINUED;
        return true;
    }

    /* Work stays. So does one poll between two pieces of it, which serves other ranks. */
    fold->has_worked |= index == loop->first || command->compute || is_work(command->kind);
    if (is_work(command->kind))
        return true;
    if (!fold->has_worked || index >= loop->last_work || command->kind != COMMAND_POLL)
        return false;
    fold->has_worked = false;
    command->count = MIN(command->count, 1);
    return true;
}
