#include "calibrate/osu_model.h"

#include "engine/world.h"
#include "rma/rma.h"

enum { ACKNOWLEDGEMENT_BYTES = 4 };

typedef struct {
    const osu_experiment_t *experiment;
    int64_t bytes;
    int rank;
    GArray *commands; /* a list, if one has any, counts up from its `list_start` */
    guint clock_starts, clock_stops;
} script_t;

typedef struct {
    source_t source;
    script_t scripts[2]; /* of rank 0, and of all others */
    guint *next_of;      /* by rank */
    simtime_t elapsed;
} imitation_t;

static command_t *add(script_t *script, command_kind_t kind)
{
    command_t command = {.kind = kind, .flags = FLAG_AWAITED, .request = NO_REQUEST, .peer = 1 - script->rank};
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
        command->bytes = script->bytes;
        command->request = first + i;
    }
}

static void add_two_sided_turn(script_t *script)
{
    int window = script->experiment->window;
    command_kind_t first = script->rank ? COMMAND_RECEIVE : COMMAND_SEND;
    command_kind_t second = script->rank ? COMMAND_SEND : COMMAND_RECEIVE;
    switch (script->experiment->benchmark->pattern) {
    case OSU_LATENCY:
        add(script, first)->bytes = script->bytes;
        add(script, second)->bytes = script->bytes;
        break;
    case OSU_BANDWIDTH:
        add_requests(script, first, 0);
        add_listing(script, COMMAND_WAIT, 0, window);
        add(script, second)->bytes = ACKNOWLEDGEMENT_BYTES;
        break;
    case OSU_BOTH_WAYS:
        add_requests(script, COMMAND_RECEIVE, 0);
        add_requests(script, COMMAND_SEND, window);
        add_listing(script, COMMAND_WAIT, 0, 2 * window);
    }
}

static int operations_in_epoch(const osu_experiment_t *experiment)
{
    return experiment->benchmark->pattern == OSU_LATENCY ? 1 : experiment->window;
}

static void add_operations(script_t *script, bool issues)
{
    const osu_experiment_t *experiment = script->experiment;
    command_kind_t kind = experiment->benchmark->kind;
    int64_t element_bytes = (int64_t)element_size(experiment->element);
    for (int i = 0; issues && i < operations_in_epoch(experiment); i++) {
        command_t *command = add(script, kind);
        command->bytes =
            command_has(kind, TRAIT_ONE_ELEMENT) ? element_bytes : script->bytes - script->bytes % element_bytes;
        command->element = experiment->element;
        command->reduction = REDUCE_SUM;
    }
}

/* In a latency test the ranks take turns, and in one of both ways they issue at once. */
static void add_fence_turn(script_t *script)
{
    osu_pattern_t pattern = script->experiment->benchmark->pattern;
    add(script, COMMAND_FENCE);
    add_operations(script, script->rank == 0 || pattern == OSU_BOTH_WAYS);
    add(script, COMMAND_FENCE);
    if (pattern == OSU_LATENCY) {
        add_operations(script, script->rank == 1);
        add(script, COMMAND_FENCE);
    }
}

static void add_pscw_epoch(script_t *script, bool exposes, bool accesses)
{
    if (exposes)
        add_listing(script, COMMAND_POST, 1 - script->rank, 1);
    if (accesses) {
        add_listing(script, COMMAND_START, 1 - script->rank, 1);
        add_operations(script, true);
        add(script, COMMAND_COMPLETE);
    }
    if (exposes)
        add(script, COMMAND_WIN_WAIT);
}

static void add_pscw_turn(script_t *script)
{
    osu_pattern_t pattern = script->experiment->benchmark->pattern;
    bool first = script->rank == 0;
    add_pscw_epoch(script, !first || pattern == OSU_BOTH_WAYS, first || pattern == OSU_BOTH_WAYS);
    if (pattern == OSU_LATENCY)
        add_pscw_epoch(script, first, !first);
}

static void add_lock(script_t *script)
{
    command_kind_t kind = script->experiment->benchmark->kind;
    bool exclusive = kind == COMMAND_GET_ACCUMULATE ||
                     (command_has(kind, TRAIT_ONE_ELEMENT) && script->experiment->sync == OSU_LOCK);
    add(script, COMMAND_LOCK)->flags |= exclusive ? FLAG_EXCLUSIVE : 0;
}

static void add_passive_turn(script_t *script)
{
    osu_sync_t sync = script->experiment->sync;
    if (sync == OSU_LOCK)
        add_lock(script);
    else if (sync == OSU_LOCK_ALL)
        add(script, COMMAND_LOCK_ALL);
    add_operations(script, true);
    if (sync == OSU_LOCK || sync == OSU_LOCK_ALL)
        add(script, sync == OSU_LOCK ? COMMAND_UNLOCK : COMMAND_UNLOCK_ALL);
    else
        add(script, COMMAND_FLUSH)->flags |= sync == OSU_FLUSH_LOCAL ? FLAG_LOCAL : 0;
}

static void add_turn(script_t *script)
{
    const osu_experiment_t *experiment = script->experiment;
    if (experiment->benchmark->kind == COMMAND_BARRIER)
        add(script, COMMAND_BARRIER);
    else if (experiment->benchmark->kind == COMMAND_SEND)
        add_two_sided_turn(script);
    else if (experiment->sync == OSU_FENCE)
        add_fence_turn(script);
    else if (experiment->sync == OSU_PSCW)
        add_pscw_turn(script);
    else if (script->rank == 0)
        add_passive_turn(script);
}

/* As many again come before them. Ranks that exchange messages may alternate between two states, and a turn of many
 * messages leaves none behind. */
static int timed_turns(const osu_experiment_t *experiment)
{
    return experiment->benchmark->pattern == OSU_BANDWIDTH ? 1 : 2;
}

static script_t write_script(const osu_experiment_t *experiment, int64_t bytes, int rank)
{
    script_t script = {experiment, bytes, rank, .commands = g_array_new(FALSE, FALSE, sizeof(command_t))};
    bool one_sided = command_is_operation(experiment->benchmark->kind);
    bool holds_lock = one_sided && rank == 0 && (experiment->sync == OSU_FLUSH || experiment->sync == OSU_FLUSH_LOCAL);
    add(&script, COMMAND_INIT);
    if (one_sided) {
        command_t *command = add(&script, COMMAND_WIN_CREATE);
        command->flavor = experiment->flavor;
        command->bytes = MAX(bytes, (int64_t)element_size(experiment->element));
    }
    if (holds_lock)
        add_lock(&script);
    for (int turn = -timed_turns(experiment); turn < timed_turns(experiment); turn++) {
        if (turn == 0)
            script.clock_starts = script.commands->len;
        add_turn(&script);
    }
    script.clock_stops = script.commands->len;
    if (holds_lock)
        add(&script, COMMAND_UNLOCK);
    add(&script, COMMAND_FINALIZE);
    return script;
}

static next_t next_command(source_t *source, int rank, const reply_t *reply, order_t *order_p,
                           GError **error G_GNUC_UNUSED)
{
    imitation_t *imitation = (imitation_t *)source;
    const script_t *script = &imitation->scripts[rank > 0];
    guint index = imitation->next_of[rank]++;
    if (index == script->commands->len)
        return NEXT_END;
    if (rank == 0 && (index == script->clock_starts || index == script->clock_stops))
        imitation->elapsed = reply->time - imitation->elapsed;
    command_t command = g_array_index(script->commands, command_t, index);
    *order_p = (order_t){.command = command, .list = g_new(int64_t, command.list_count)};
    for (int64_t i = 0; i < command.list_count; i++)
        order_p->list[i] = command.list_start + i;
    return NEXT_ORDER;
}

static bool run(imitation_t *imitation, const world_request_t *request, GError **error)
{
    g_autoptr(world_t) world = world_new(request, error);
    if (!world)
        return false;
    world->setup.source = &imitation->source;
    job_t *job = job_new(&world->setup);
    rma_install(job);
    bool done = job_run(job, error);
    job_free(job);
    return done;
}

static double printed_value(const osu_experiment_t *experiment, int64_t bytes, simtime_t elapsed)
{
    const osu_benchmark_t *benchmark = experiment->benchmark;
    double microseconds = simtime_to_seconds(MAX(elapsed, 1)) * 1e6 / timed_turns(experiment);
    if (benchmark->pattern != OSU_LATENCY)
        return (double)bytes * experiment->window * experiment->pairs * (benchmark->pattern == OSU_BOTH_WAYS ? 2 : 1) /
               microseconds;
    bool takes_turns = benchmark->kind == COMMAND_SEND || experiment->sync == OSU_FENCE || experiment->sync == OSU_PSCW;
    return takes_turns ? microseconds / 2 : microseconds;
}

bool osu_predict(const osu_bench_t *bench, const profile_t *profile, const osu_experiment_t *experiment, int64_t bytes,
                 double *value_p, GError **error)
{
    /* Two short cuts that change no result: one pair stands for all, with its share of the link and the NIC; and a
     * message that shares its link with no other pair need not be cut into packets. */
    profile_t quick = *profile;
    quick.net_bandwidth_scale /= experiment->pairs;
    quick.nic_message_rate /= experiment->pairs;
    quick.net_packet_size = OSU_MAX_BYTES;

    int ranks = experiment->benchmark->kind == COMMAND_BARRIER ? bench->barrier_ranks : 2;
    imitation_t imitation = {.source.next = next_command,
                             .scripts = {write_script(experiment, bytes, 0), write_script(experiment, bytes, 1)},
                             .next_of = g_new0(guint, ranks)};
    world_request_t request = {
        .profile = &quick, .topology = bench->topology, .placement = {.ranks = ranks, .ranks_per_host = 1}};
    bool done = run(&imitation, &request, error);
    *value_p = printed_value(experiment, bytes, imitation.elapsed);
    g_array_unref(imitation.scripts[0].commands);
    g_array_unref(imitation.scripts[1].commands);
    g_free(imitation.next_of);
    return done;
}
