#include "engine/schedule.h"

enum { MAX_PHASES = 4 };

/* These bound the events of a simulation. Past the first, segments grow. Past the second, the library's own rings are
 * cut down to their critical path. */
enum { MAX_SEGMENTS = 1024, MAX_RANKS_OF_LIBRARY_RING = 512 };

/* The ranks that take part in a stage. */
typedef enum { SCOPE_ALL, SCOPE_HOST, SCOPE_LEADERS } scope_t;

typedef struct {
    phase_t *phase; /* NULL ends a rank's stages */
    shape_t shape;
    scope_t scope;
    int root, passes;
} stage_t;

struct schedule {
    const host_map_t *map;
    GArray *stages;   /* of stage_t */
    int *first_stage; /* by host, as hosts of different sizes may get different stages; or NULL */
    int64_t *offsets;
};

typedef struct {
    schedule_t *schedule;
    const profile_t *profile;
    const collective_call_t *call;
    int host; /* whose stages these are */
} builder_t;

/* The call itself, or one of the collectives that it is composed of. */
typedef struct {
    collective_kind_t kind;
    scope_t scope;
    int root; /* as the scope counts it */
    int64_t bytes;
    const int64_t *offsets;
    bool nested;
} task_t;

/* An algorithm is either phases or a composition. */
typedef struct {
    phase_t *phases[MAX_PHASES];
    void (*compose)(const builder_t *builder, task_t task);
    tree_t tree; /* of the first phase, which is then run for each segment */
    int radix, segment, batch;
    int blocks_a_round; /* of an allgather that goes round a ring, and else 0 */
    bool splits;
    bool halves;      /* each phase moves half of the bytes */
    bool keeps_order; /* ranks do not count from the root, which would move neighbours to different hosts */
} recipe_t;

static void add_task(const builder_t *builder, task_t task);

static int scope_size(const builder_t *builder, scope_t scope)
{
    const host_map_t *map = builder->schedule->map;
    return scope == SCOPE_ALL ? map->size : scope == SCOPE_HOST ? host_map_population(map, builder->host) : map->hosts;
}

static int64_t total_bytes(const builder_t *builder, task_t task)
{
    int size = scope_size(builder, task.scope);
    return task.offsets ? task.offsets[size] : task.bytes * size;
}

static void add_stage(const builder_t *builder, stage_t stage)
{
    stage.shape.size = scope_size(builder, stage.scope);
    /* The same ranks in the same order, without looking them up. */
    if (stage.shape.size == builder->schedule->map->size)
        stage.scope = SCOPE_ALL;
    if (stage.shape.size > 1)
        g_array_append_val(builder->schedule->stages, stage);
}

static void add_phase(const builder_t *builder, phase_t *phase, task_t task, int peer)
{
    add_stage(builder,
              (stage_t){phase, {.bytes = task.bytes, .offsets = task.offsets, .peer = peer}, task.scope, task.root, 1});
}

static task_t in_hosts(collective_kind_t kind, int64_t bytes)
{
    return (task_t){.kind = kind, .scope = SCOPE_HOST, .bytes = bytes, .nested = true};
}

static task_t among_leaders(const builder_t *builder, task_t task)
{
    return (task_t){task.kind, SCOPE_LEADERS, builder->schedule->map->host_of[task.root], task.bytes, .nested = true};
}

/* The message between the root and its host's leader, if those differ. */
static void add_root_hop(const builder_t *builder, phase_t *phase, task_t task)
{
    const host_map_t *map = builder->schedule->map;
    int leader = host_map_rank(map, map->host_of[task.root], 0);
    add_phase(builder, phase, task, (leader - task.root + map->size) % map->size);
}

static void barrier_by_host(const builder_t *builder, task_t task)
{
    add_task(builder, in_hosts(COLLECTIVE_BARRIER, 0));
    add_task(builder, among_leaders(builder, task));
    add_task(builder, in_hosts(COLLECTIVE_BCAST, 0));
}

static void bcast_by_host(const builder_t *builder, task_t task)
{
    add_root_hop(builder, phase_to_peer, task);
    add_task(builder, among_leaders(builder, task));
    add_task(builder, in_hosts(COLLECTIVE_BCAST, task.bytes));
}

static void reduce_by_host(const builder_t *builder, task_t task)
{
    add_task(builder, in_hosts(COLLECTIVE_REDUCE, task.bytes));
    add_task(builder, among_leaders(builder, task));
    add_root_hop(builder, phase_from_peer, task);
}

static void allreduce_by_host(const builder_t *builder, task_t task)
{
    add_task(builder, in_hosts(COLLECTIVE_REDUCE, task.bytes));
    add_task(builder, among_leaders(builder, task));
    add_task(builder, in_hosts(COLLECTIVE_BCAST, task.bytes));
}

/* Each leader learns its host's total, and then that of all hosts before it, which it tells its own ranks. */
static void scan_by_host(const builder_t *builder, task_t task)
{
    task_t inside = in_hosts(COLLECTIVE_SCAN, task.bytes);
    add_task(builder, inside);
    add_phase(builder, phase_from_peer, inside, scope_size(builder, SCOPE_HOST) - 1);
    add_task(builder, among_leaders(builder, task));
    add_phase(builder, phase_prefix_shift, among_leaders(builder, task), 0);
    add_task(builder, in_hosts(COLLECTIVE_BCAST, task.bytes));
}

static task_t step_of(task_t task, collective_kind_t kind, int64_t bytes)
{
    return (task_t){.kind = kind, .scope = task.scope, .bytes = bytes, .nested = task.nested};
}

static void reduce_then_bcast(const builder_t *builder, task_t task)
{
    add_task(builder, step_of(task, COLLECTIVE_REDUCE, task.bytes));
    add_task(builder, step_of(task, COLLECTIVE_BCAST, task.bytes));
}

static void gather_then_bcast(const builder_t *builder, task_t task)
{
    task.kind = COLLECTIVE_GATHER;
    add_task(builder, task);
    add_task(builder, step_of(task, COLLECTIVE_BCAST, total_bytes(builder, task)));
}

static void reduce_then_scatter(const builder_t *builder, task_t task)
{
    add_task(builder, step_of(task, COLLECTIVE_REDUCE, total_bytes(builder, task)));
    task.kind = COLLECTIVE_SCATTER;
    if (task.offsets)
        add_phase(builder, phase_linear_down, task, 0);
    else
        add_task(builder, task);
}

/* The messages of a ring grow with the square of the ranks, but its time is that of one block's way round it. Two trees
 * make that way start after the last rank has come, and end for all. */
static void add_path_of_ring(const builder_t *builder, task_t task, int blocks_a_round)
{
    int hops = (int)divide_up(scope_size(builder, task.scope) - 1, blocks_a_round);
    add_phase(builder, phase_binomial_up, step_of(task, task.kind, 0), 0);
    add_phase(builder, phase_chain_to_peer, step_of(task, task.kind, blocks_a_round * task.bytes), hops);
    add_phase(builder, phase_binomial_down, (task_t){.scope = task.scope, .root = hops}, 0);
}

static const recipe_t recipes[] = {
#define ALGORITHM(collective, word, options, needs, ...) {__VA_ARGS__},
#include "profile/algorithms.def"
};

static const choice_t *choose(const builder_t *builder, task_t task)
{
    const profile_t *profile = builder->profile;
    const rules_t *const rules[] = {[COLLECTIVE_BARRIER] = profile->collective_barrier,
                                    [COLLECTIVE_BCAST] = profile->collective_bcast,
                                    [COLLECTIVE_REDUCE] = profile->collective_reduce,
                                    [COLLECTIVE_ALLREDUCE] = profile->collective_allreduce,
                                    [COLLECTIVE_GATHER] = profile->collective_gather,
                                    [COLLECTIVE_SCATTER] = profile->collective_scatter,
                                    [COLLECTIVE_ALLGATHER] = profile->collective_allgather,
                                    [COLLECTIVE_ALLTOALL] = profile->collective_alltoall,
                                    [COLLECTIVE_REDUCE_SCATTER] = profile->collective_reduce_scatter,
                                    [COLLECTIVE_SCAN] = profile->collective_scan};
    const collective_call_t *call = builder->call;
    const host_map_t *map = builder->schedule->map;
    int ranks = scope_size(builder, task.scope), pow2 = 1 << floor_log2(ranks);
    int hosts = task.scope == SCOPE_HOST ? 1 : map->hosts;
    double bytes = task.offsets ? (double)task.offsets[ranks] / ranks : (double)task.bytes;
    facts_t facts = {.values = {[FACT_BYTES] = bytes,
                                [FACT_TOTAL] = task.offsets ? (double)task.offsets[ranks] : bytes * ranks,
                                [FACT_COUNT] = bytes / (double)call->element_bytes,
                                [FACT_RANKS] = ranks,
                                [FACT_POW2] = pow2,
                                [FACT_HOSTS] = hosts,
                                [FACT_BLOCKING] = !call->nonblocking,
                                [FACT_VECTOR] = task.offsets != NULL,
                                [FACT_NESTED] = task.nested,
                                [FACT_BCAST_LARGE] = (double)profile->collective_bcast_large,
                                [FACT_REDUCE_LARGE] = (double)profile->collective_reduce_large}};
    facts.meets = (ranks == pow2 ? NEEDS_POWER_OF_TWO : 0) | (ranks % 2 ? 0 : NEEDS_EVEN) |
                  (hosts == 1 && profile_shares_memory(profile) ? NEEDS_ONE_HOST : 0) |
                  (task.nested ? 0 : NEEDS_TOP_LEVEL) |
                  (map->consecutive && call->kind == COMMAND_SCAN ? NEEDS_PREFIX_BY_HOST : 0);
    return rules_choose(rules[task.kind], &facts);
}

static void add_task(const builder_t *builder, task_t task)
{
    if (scope_size(builder, task.scope) == 1)
        return;
    const choice_t *choice = choose(builder, task);
    const recipe_t *recipe = &recipes[choice->algorithm];
    if (recipe->compose) {
        recipe->compose(builder, task);
        return;
    }
    if (recipe->blocks_a_round && builder->call->of_library &&
        scope_size(builder, task.scope) > MAX_RANKS_OF_LIBRARY_RING) {
        add_path_of_ring(builder, task, recipe->blocks_a_round);
        return;
    }
    shape_t shape = {.bytes = recipe->halves ? divide_up(task.bytes, 2) : task.bytes,
                     .offsets = task.offsets,
                     .tree = recipe->tree,
                     .segment = choice->segment ? choice->segment : recipe->segment,
                     .radix = choice->radix ? (int)choice->radix : recipe->radix,
                     .batch = choice->batch ? (int)choice->batch : recipe->batch,
                     .peer = recipe->keeps_order ? task.root : 0,
                     .splits = recipe->splits,
                     .reduces = task.kind == COLLECTIVE_REDUCE || task.kind == COLLECTIVE_ALLREDUCE};
    if (recipe->tree) {
        shape.segment = shape.segment ? MAX(shape.segment, divide_up(shape.bytes, MAX_SEGMENTS)) : shape.bytes;
        shape.segments = shape.bytes ? (int)divide_up(shape.bytes, shape.segment) : 1;
    }
    /* A pipeline needs one more pass to send its last segment. */
    for (int i = 0; i < MAX_PHASES && recipe->phases[i]; i++)
        add_stage(builder, (stage_t){recipe->phases[i], shape, task.scope, recipe->keeps_order ? 0 : task.root,
                                     i == 0 ? shape.segments + 1 : 1});
}

static task_t task_of(const schedule_t *schedule, const collective_call_t *call)
{
    static const collective_kind_t kinds[COMMAND_KIND_COUNT] = {
        [COMMAND_BARRIER] = COLLECTIVE_BARRIER,
        [COMMAND_BCAST] = COLLECTIVE_BCAST,
        [COMMAND_REDUCE] = COLLECTIVE_REDUCE,
        [COMMAND_ALLREDUCE] = COLLECTIVE_ALLREDUCE,
        [COMMAND_GATHER] = COLLECTIVE_GATHER,
        [COMMAND_SCATTER] = COLLECTIVE_SCATTER,
        [COMMAND_ALLGATHER] = COLLECTIVE_ALLGATHER,
        [COMMAND_ALLTOALL] = COLLECTIVE_ALLTOALL,
        [COMMAND_REDUCE_SCATTER] = COLLECTIVE_REDUCE_SCATTER,
        [COMMAND_SCAN] = COLLECTIVE_SCAN,
        [COMMAND_EXSCAN] = COLLECTIVE_SCAN,
    };
    if (call->on_each_host)
        return in_hosts(kinds[call->kind], call->bytes);
    return (task_t){kinds[call->kind], SCOPE_ALL, call->root, call->kind == COMMAND_BARRIER ? 0 : call->bytes,
                    .offsets = schedule->offsets};
}

/* Returns where they begin. */
static int add_stages_of_host(const builder_t *builder)
{
    GArray *stages = builder->schedule->stages;
    int first = (int)stages->len;
    add_task(builder, task_of(builder->schedule, builder->call));
    g_array_append_vals(stages, &(stage_t){0}, 1);
    return first;
}

schedule_t *schedule_new(const profile_t *profile, const host_map_t *map, const collective_call_t *call)
{
    schedule_t *schedule = g_new(schedule_t, 1);
    *schedule = (schedule_t){.map = map, .stages = g_array_sized_new(FALSE, FALSE, sizeof(stage_t), MAX_PHASES + 1)};
    if (call->counts) {
        schedule->offsets = g_new0(int64_t, map->size + 1);
        for (int rank = 0; rank < map->size; rank++)
            schedule->offsets[rank + 1] = schedule->offsets[rank] + call->counts[rank];
    }
    builder_t builder = {schedule, profile, call, 0};
    if (map->even) {
        add_stages_of_host(&builder);
        return schedule;
    }
    g_autoptr(GHashTable) alike = g_hash_table_new(NULL, NULL); /* the first host of each population */
    schedule->first_stage = g_new(int, map->hosts);
    for (; builder.host < map->hosts; builder.host++) {
        void *population = GINT_TO_POINTER(host_map_population(map, builder.host));
        int *first = &schedule->first_stage[builder.host], *known = g_hash_table_lookup(alike, population);
        *first = known ? *known : add_stages_of_host(&builder);
        if (!known)
            g_hash_table_insert(alike, population, first);
    }
    return schedule;
}

void schedule_free(schedule_t *schedule)
{
    g_array_unref(schedule->stages);
    g_free(schedule->first_stage);
    g_free(schedule->offsets);
    g_free(schedule);
}

static void enter_stage(const schedule_t *schedule, schedule_cursor_t *cursor, int number)
{
    const stage_t *stage = &g_array_index(schedule->stages, stage_t, number);
    int own = stage->scope == SCOPE_ALL ? cursor->rank : host_map_position(schedule->map, cursor->rank);
    if (stage->scope == SCOPE_LEADERS)
        own = own == 0 ? schedule->map->host_of[cursor->rank] : NOBODY;
    if (own != NOBODY)
        own += (own < stage->root ? stage->shape.size : 0) - stage->root;
    *cursor = (schedule_cursor_t){.rank = cursor->rank, .stage = number, .own = own};
}

schedule_cursor_t schedule_start(const schedule_t *schedule, int rank)
{
    schedule_cursor_t cursor = {.rank = rank};
    enter_stage(schedule, &cursor, schedule->first_stage ? schedule->first_stage[schedule->map->host_of[rank]] : 0);
    return cursor;
}

/* The communicator's rank for a peer as the stage counts it. */
static int rank_of(const host_map_t *map, const stage_t *stage, int own_rank, int peer)
{
    if (peer == NOBODY)
        return NOBODY;
    peer += stage->root - (peer + stage->root < stage->shape.size ? 0 : stage->shape.size);
    if (stage->scope == SCOPE_ALL)
        return peer;
    return stage->scope == SCOPE_HOST ? host_map_rank(map, map->host_of[own_rank], peer) : host_map_rank(map, peer, 0);
}

static bool has_work(const round_t *round)
{
    return round->send_to != NOBODY || round->receive_from != NOBODY || round->own_bytes || round->copy_bytes ||
           round->combine_bytes;
}

bool schedule_next(const schedule_t *schedule, schedule_cursor_t *cursor, round_t *round_p)
{
    for (const stage_t *stage; (stage = &g_array_index(schedule->stages, stage_t, cursor->stage))->phase;) {
        shape_t shape = stage->shape;
        shape.rank = cursor->own;
        shape.pass = cursor->pass;
        round_t round = {.send_to = NOBODY, .receive_from = NOBODY, .writer = NOBODY};
        if (cursor->own == NOBODY || !stage->phase(&shape, cursor->index++, &round)) {
            cursor->index = 0;
            if (cursor->own == NOBODY || ++cursor->pass == stage->passes)
                enter_stage(schedule, cursor, cursor->stage + 1);
        } else if (has_work(&round)) {
            round.send_to = rank_of(schedule->map, stage, cursor->rank, round.send_to);
            round.receive_from = rank_of(schedule->map, stage, cursor->rank, round.receive_from);
            round.writer = rank_of(schedule->map, stage, cursor->rank, round.writer);
            *round_p = round;
            return true;
        }
    }
    return false;
}
