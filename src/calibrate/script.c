#include "calibrate/script.h"

enum { ACKNOWLEDGEMENT_BYTES = 4, MOST_RING_TURNS = 16 };

static bool is_mutual(const script_t *script)
{
    return experiment_has(script->experiment, BENCHMARK_BOTH_WAYS);
}

static command_t *add(script_t *script, command_kind_t kind)
{
    command_t command = {.kind = kind, .flags = FLAG_AWAITED, .request = NO_REQUEST, .peer = script->peer};
    g_array_append_val(script->commands, command);
    return &g_array_index(script->commands, command_t, script->commands->len - 1);
}

static void add_listing(script_t *script, command_kind_t kind, int first, int count)
{
    command_t *command = add(script, kind);
    command->list_start = first;
    command->list_count = count;
}

static void add_requests(script_t *script, command_kind_t kind, int first)
{
    for (int i = 0; i < script->experiment->window; i++) {
        command_t *command = add(script, kind);
        command->bytes = script->row->bytes;
        command->request = first + i;
    }
}

static void add_pair_turn(script_t *script)
{
    const experiment_t *experiment = script->experiment;
    command_kind_t first = script->rank < script->peer ? COMMAND_SEND : COMMAND_RECEIVE;
    command_kind_t second = script->rank < script->peer ? COMMAND_RECEIVE : COMMAND_SEND;
    if (experiment->pattern == PATTERN_LATENCY) {
        add(script, first)->bytes = script->row->bytes;
        add(script, second)->bytes = script->row->bytes;
        return;
    }
    add_requests(script, is_mutual(script) ? COMMAND_RECEIVE : first, 0);
    if (is_mutual(script))
        add_requests(script, COMMAND_SEND, experiment->window);
    add_listing(script, COMMAND_WAIT, 0, (is_mutual(script) ? 2 : 1) * experiment->window);
    if (!is_mutual(script) || experiment_has(experiment, BENCHMARK_OF_IMB))
        add(script, second)->bytes = ACKNOWLEDGEMENT_BYTES;
}

static void add_ring_turn(script_t *script)
{
    int ranks = script->experiment->ranks, directions = script->experiment->pattern == PATTERN_EXCHANGE ? 2 : 1;
    int neighbours[] = {(script->rank + 1) % ranks, (script->rank + ranks - 1) % ranks};
    for (int i = 0; i < 2 * directions; i++) {
        command_t *command = add(script, i < directions ? COMMAND_SEND : COMMAND_RECEIVE);
        command->peer = neighbours[i < directions ? i : 1 - (i - directions)];
        command->bytes = script->row->bytes;
        command->request = i;
    }
    add_listing(script, COMMAND_WAIT, 0, 2 * directions);
}

static command_t *add_with_data(script_t *script)
{
    const experiment_t *experiment = script->experiment;
    command_kind_t kind = experiment->benchmark->kind;
    int64_t element_bytes = (int64_t)element_size(experiment->element), bytes = script->row->bytes;
    command_t *command = add(script, kind);
    command->bytes = command_has(kind, TRAIT_ONE_ELEMENT) ? element_bytes : bytes - bytes % element_bytes;
    command->element = experiment->element;
    command->reduction = REDUCE_SUM;
    return command;
}

static int operations_in_epoch(const script_t *script)
{
    const experiment_t *experiment = script->experiment;
    if (experiment->pattern == PATTERN_AGGREGATE)
        return script->clock_starts ? script->row->repetitions : 1;
    return experiment->pattern == PATTERN_LATENCY ? 1 : experiment->window;
}

static void add_operations(script_t *script, bool issues)
{
    for (int i = 0; issues && i < operations_in_epoch(script); i++)
        add_with_data(script);
}

/* In a latency test the ranks take turns, and in one of both ways they issue at once. */
static void add_fence_turn(script_t *script)
{
    pattern_t pattern = script->experiment->pattern;
    add(script, COMMAND_FENCE);
    add_operations(script, script->rank == 0 || is_mutual(script));
    add(script, COMMAND_FENCE);
    if (pattern == PATTERN_LATENCY) {
        add_operations(script, script->rank == 1);
        add(script, COMMAND_FENCE);
    }
}

static void add_pscw_epoch(script_t *script, bool exposes, bool accesses)
{
    if (exposes)
        add_listing(script, COMMAND_POST, script->peer, 1);
    if (accesses) {
        add_listing(script, COMMAND_START, script->peer, 1);
        add_operations(script, true);
        add(script, COMMAND_COMPLETE);
    }
    if (exposes)
        add(script, COMMAND_WIN_WAIT);
}

static void add_pscw_turn(script_t *script)
{
    pattern_t pattern = script->experiment->pattern;
    bool first = script->rank == 0;
    add_pscw_epoch(script, !first || is_mutual(script), first || is_mutual(script));
    if (pattern == PATTERN_LATENCY)
        add_pscw_epoch(script, first, !first);
}

static void add_lock(script_t *script)
{
    command_kind_t kind = script->experiment->benchmark->kind;
    bool exclusive = script->experiment->locks_exclusively || kind == COMMAND_GET_ACCUMULATE ||
                     (command_has(kind, TRAIT_ONE_ELEMENT) && script->experiment->sync == SYNC_LOCK);
    add(script, COMMAND_LOCK)->flags |=
        exclusive && !experiment_has(script->experiment, BENCHMARK_OF_IMB) ? FLAG_EXCLUSIVE : 0;
}

static void add_passive_turn(script_t *script)
{
    epoch_kind_t sync = script->experiment->sync;
    if (sync == SYNC_LOCK)
        add_lock(script);
    else if (sync == SYNC_LOCK_ALL)
        add(script, COMMAND_LOCK_ALL);
    add_operations(script, true);
    if (sync == SYNC_LOCK || sync == SYNC_LOCK_ALL)
        add(script, sync == SYNC_LOCK ? COMMAND_UNLOCK : COMMAND_UNLOCK_ALL);
    else
        add(script, COMMAND_FLUSH)->flags |= sync == SYNC_FLUSH_LOCAL ? FLAG_LOCAL : 0;
}

static void add_turn(script_t *script)
{
    const experiment_t *experiment = script->experiment;
    if (experiment->pattern == PATTERN_COLLECTIVE)
        add_with_data(script)->root = 0;
    else if (experiment_is_ring(experiment))
        add_ring_turn(script);
    else if (experiment->benchmark->kind == COMMAND_SEND)
        add_pair_turn(script);
    else if (experiment->sync == SYNC_FENCE)
        add_fence_turn(script);
    else if (experiment->sync == SYNC_PSCW)
        add_pscw_turn(script);
    else if (script->rank == 0 || is_mutual(script))
        add_passive_turn(script);
}

/* A barrier that is not timed follows each collective. */
static bool has_barriers(const experiment_t *experiment)
{
    return experiment->pattern == PATTERN_COLLECTIVE && experiment->benchmark->kind != COMMAND_BARRIER;
}

/* Up to two come before them. Ranks that exchange messages may alternate between two states, and a barrier or a
 * turn of many messages one way leaves none behind. */
static int timed_turns(const script_t *script)
{
    pattern_t pattern = script->experiment->pattern;
    if (experiment_is_ring(script->experiment) && script->experiment->ranks > 2)
        return MIN(script->row->repetitions, MOST_RING_TURNS);
    bool is_stream = pattern == PATTERN_AGGREGATE || (pattern == PATTERN_BANDWIDTH && !is_mutual(script));
    return is_stream || has_barriers(script->experiment) ? 1 : 2;
}

static void add_turns(script_t *script)
{
    script->timed_turns = timed_turns(script);
    for (int turn = -MIN(script->timed_turns, 2); turn < script->timed_turns; turn++) {
        if (turn == 0)
            script->clock_starts = script->commands->len;
        add_turn(script);
        script->clock_stops = script->commands->len;
        if (has_barriers(script->experiment))
            add(script, COMMAND_BARRIER);
    }
}

script_t script_write(const experiment_t *experiment, const row_t *row, int rank)
{
    script_t script = {experiment, row, rank, (rank + experiment->ranks / 2) % experiment->ranks,
                       .commands = g_array_new(FALSE, FALSE, sizeof(command_t))};
    bool one_sided = command_is_operation(experiment->benchmark->kind);
    bool holds_lock = one_sided && (rank == 0 || is_mutual(&script)) &&
                      (experiment->sync == SYNC_FLUSH || experiment->sync == SYNC_FLUSH_LOCAL);
    add(&script, COMMAND_INIT);
    if (one_sided) {
        command_t *command = add(&script, COMMAND_WIN_CREATE);
        command->flavor = experiment->flavor;
        command->bytes = MAX(row->bytes, (int64_t)element_size(experiment->element));
    }
    if (holds_lock)
        add_lock(&script);
    add_turns(&script);
    if (holds_lock)
        add(&script, COMMAND_UNLOCK);
    /* That is where a passive target waits. */
    if (one_sided)
        add(&script, COMMAND_BARRIER);
    add(&script, COMMAND_FINALIZE);
    return script;
}
