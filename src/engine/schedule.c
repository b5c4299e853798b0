#include "engine/schedule.h"

/* MPICH's defaults for the choices that have no profile key. */
enum { ALLTOALL_SMALL = 256, ALLTOALL_MEDIUM = 32768, ALLTOALL_BATCH = 32, RING_FROM_TOTAL = 524288, FEW_RANKS = 8 };

static int ceil_log2(int n)
{
    return n > 1 ? (int)g_bit_storage(n - 1) : 0;
}

static bool is_power_of_two(int n)
{
    return (n & (n - 1)) == 0;
}

static int wrap(const shape_t *shape, int rank)
{
    return (rank % shape->size + shape->size) % shape->size;
}

/* The bytes that belong to `count` ranks from `first` on. */
static int64_t blocks(const shape_t *shape, int first, int count)
{
    if (!shape->counts)
        return count * (shape->splits ? (shape->bytes + shape->size - 1) / shape->size : shape->bytes);
    int64_t total = 0;
    for (int i = 0; i < count; i++)
        total += shape->counts[wrap(shape, first + i)];
    return total;
}

static bool shift(const shape_t *shape, int distance, int64_t bytes, round_t *round)
{
    round->send_to = wrap(shape, shape->rank + distance);
    round->receive_from = wrap(shape, shape->rank - distance);
    round->send_bytes = bytes;
    return true;
}

static bool dissemination(const shape_t *shape, int index, round_t *round)
{
    return index < ceil_log2(shape->size) && shift(shape, 1 << index, 0, round);
}

/* One level of a binomial tree: a rank whose lowest set bit is `distance` is the child of the rank that far below. */
static void tree_edge(const shape_t *shape, int distance, int *parent_p, int *child_p)
{
    int position = shape->rank & (2 * distance - 1);
    if (position == distance)
        *parent_p = shape->rank - distance;
    else if (position == 0 && shape->rank + distance < shape->size)
        *child_p = shape->rank + distance;
}

static bool tree_down(const shape_t *shape, int index, round_t *round)
{
    int level = ceil_log2(shape->size) - 1 - index;
    if (level >= 0)
        tree_edge(shape, 1 << level, &round->receive_from, &round->send_to);
    round->send_bytes = shape->bytes;
    return level >= 0;
}

static bool tree_up(const shape_t *shape, int index, round_t *round)
{
    if (index >= ceil_log2(shape->size))
        return false;
    tree_edge(shape, 1 << index, &round->send_to, &round->receive_from);
    round->send_bytes = shape->bytes;
    round->reduces = shape->reduces;
    return true;
}

/* The blocks of a rank that is not the root, and of all below it in the tree. */
static int64_t subtree(const shape_t *shape, int rank)
{
    return blocks(shape, rank, MIN(rank & -rank, shape->size - rank));
}

static bool tree_scatter(const shape_t *shape, int index, round_t *round)
{
    bool exists = tree_down(shape, index, round);
    if (round->send_to != NOBODY)
        round->send_bytes = subtree(shape, round->send_to);
    return exists;
}

static bool tree_gather(const shape_t *shape, int index, round_t *round)
{
    bool exists = tree_up(shape, index, round);
    round->send_bytes = subtree(shape, shape->rank);
    round->reduces = false;
    return exists;
}

static bool linear(const shape_t *shape, int index, int *root_peer_p, int *other_peer_p, round_t *round)
{
    *(shape->rank == 0 ? root_peer_p : other_peer_p) = shape->rank == 0 ? index + 1 : 0;
    round->send_bytes = shape->bytes;
    round->overlaps = shape->rank == 0 && index + 2 < shape->size;
    return index < (shape->rank == 0 ? shape->size - 1 : 1);
}

static bool linear_down(const shape_t *shape, int index, round_t *round)
{
    return linear(shape, index, &round->send_to, &round->receive_from, round);
}

static bool linear_up(const shape_t *shape, int index, round_t *round)
{
    return linear(shape, index, &round->receive_from, &round->send_to, round);
}

/* Recursive doubling. Ranks past the largest power of two hand their part in first, and get the result last. */
static bool doubling(const shape_t *shape, int index, round_t *round)
{
    int levels = (int)g_bit_storage(shape->size) - 1, core = 1 << levels;
    bool extra = shape->rank >= core, first = index == 0;
    round->send_bytes = shape->bytes;
    round->reduces = shape->reduces && index <= levels;
    if (first || index == levels + 1) {
        int partner = extra ? shape->rank - core : shape->rank + core;
        if (partner < shape->size)
            *(extra == first ? &round->send_to : &round->receive_from) = partner;
    } else if (!extra && index <= levels) {
        round->send_to = round->receive_from = shape->rank ^ (1 << (index - 1));
    }
    return index <= levels + 1;
}

/* An allgather in log2 rounds: recursive doubling on a power of two, and else Bruck's. */
static bool log_allgather(const shape_t *shape, int index, round_t *round)
{
    if (index < 0 || index >= ceil_log2(shape->size))
        return false;
    int distance = 1 << index;
    if (!is_power_of_two(shape->size))
        return shift(shape, -distance, blocks(shape, shape->rank, MIN(distance, shape->size - distance)), round);
    round->send_to = round->receive_from = shape->rank ^ distance;
    round->send_bytes = blocks(shape, shape->rank & -distance, distance);
    return true;
}

/* That allgather backwards, which is recursive halving on a power of two. */
static bool log_reduce_scatter(const shape_t *shape, int index, round_t *round)
{
    int mirrored = ceil_log2(shape->size) - 1 - index;
    round_t own, partners;
    if (!log_allgather(shape, mirrored, &own))
        return false;
    shape_t partner = *shape;
    partner.rank = own.receive_from;
    log_allgather(&partner, mirrored, &partners);
    *round = (round_t){own.receive_from, own.send_to, partners.send_bytes, .reduces = true};
    return true;
}

static bool ring_allgather(const shape_t *shape, int index, round_t *round)
{
    return index < shape->size - 1 && shift(shape, 1, blocks(shape, shape->rank - index, 1), round);
}

static bool ring_reduce_scatter(const shape_t *shape, int index, round_t *round)
{
    round->reduces = true;
    return index < shape->size - 1 && shift(shape, 1, blocks(shape, shape->rank - index - 1, 1), round);
}

static bool pairwise_alltoall(const shape_t *shape, int index, round_t *round)
{
    round->overlaps = shape->bytes <= ALLTOALL_MEDIUM && (index + 1) % ALLTOALL_BATCH != 0;
    return index < shape->size - 1 && shift(shape, index + 1, shape->bytes, round);
}

/* Round k forwards the blocks whose distance has bit k set. */
static bool bruck_alltoall(const shape_t *shape, int index, round_t *round)
{
    if (index >= ceil_log2(shape->size))
        return false;
    int bit = 1 << index;
    int count = shape->size / (2 * bit) * bit + MAX(0, shape->size % (2 * bit) - bit);
    return shift(shape, bit, count * shape->bytes, round);
}

static bool prefix_doubling(const shape_t *shape, int index, round_t *round)
{
    if (index >= ceil_log2(shape->size))
        return false;
    int distance = 1 << index;
    *round = (round_t){shape->rank + distance < shape->size ? shape->rank + distance : NOBODY,
                       shape->rank >= distance ? shape->rank - distance : NOBODY, shape->bytes, .reduces = true};
    return true;
}

static void use(schedule_t *schedule, phase_t first, phase_t second)
{
    schedule->phases[0] = first;
    schedule->phases[1] = second;
}

static void use_split(schedule_t *schedule, phase_t first, phase_t second)
{
    schedule->shape.splits = true;
    use(schedule, first, second);
}

static void choose_barrier(schedule_t *schedule, const profile_t *profile)
{
    static const phase_t phases[][2] = {[BARRIER_DISSEMINATION] = {dissemination},
                                        [BARRIER_DOUBLING] = {doubling},
                                        [BARRIER_TREE] = {tree_up, tree_down},
                                        [BARRIER_LINEAR] = {linear_up, linear_down}};
    use(schedule, phases[profile->collective_barrier][0], phases[profile->collective_barrier][1]);
}

static phase_t allgather_of(int64_t total)
{
    return total >= RING_FROM_TOTAL ? ring_allgather : log_allgather;
}

static void choose_bcast(schedule_t *schedule, const profile_t *profile)
{
    const shape_t *shape = &schedule->shape;
    int choice = profile->collective_bcast;
    bool large = shape->bytes >= profile->collective_bcast_large && shape->size >= FEW_RANKS;
    if (choice == BCAST_SCATTER_ALLGATHER || (choice == BCAST_AUTO && large))
        use_split(schedule, tree_scatter, allgather_of(shape->bytes));
    else
        use(schedule, choice == BCAST_LINEAR ? linear_down : tree_down, NULL);
}

/* A reduction is split only if each rank gets a word or more. */
static bool is_large_reduction(const shape_t *shape, const profile_t *profile)
{
    return shape->bytes > profile->collective_reduce_large && shape->bytes >= 8 * (int64_t)shape->size;
}

static void choose_allreduce(schedule_t *schedule, const profile_t *profile)
{
    int choice = profile->collective_allreduce;
    if (choice == ALLREDUCE_RABENSEIFNER || (choice == ALLREDUCE_AUTO && is_large_reduction(&schedule->shape, profile)))
        use_split(schedule, log_reduce_scatter, log_allgather);
    else if (choice == ALLREDUCE_RING)
        use_split(schedule, ring_reduce_scatter, ring_allgather);
    else if (choice == ALLREDUCE_REDUCE_BCAST)
        use(schedule, tree_up, tree_down);
    else
        use(schedule, doubling, NULL);
}

schedule_t schedule_make(const profile_t *profile, command_kind_t kind, int rank, int size, int root, int64_t bytes,
                         const int64_t *counts)
{
    schedule_t schedule = {.shape = {(rank - root + size) % size, size, bytes, counts}, .root = root};
    shape_t *shape = &schedule.shape;
    shape->reduces = kind == COMMAND_REDUCE || kind == COMMAND_ALLREDUCE;
    switch (kind) {
    case COMMAND_BCAST:
        choose_bcast(&schedule, profile);
        break;
    case COMMAND_REDUCE:
        if (is_large_reduction(shape, profile))
            use_split(&schedule, log_reduce_scatter, tree_gather);
        else
            use(&schedule, tree_up, NULL);
        break;
    case COMMAND_ALLREDUCE:
        choose_allreduce(&schedule, profile);
        break;
    case COMMAND_SCAN:
    case COMMAND_EXSCAN:
        use(&schedule, prefix_doubling, NULL);
        break;
    case COMMAND_GATHER:
        use(&schedule, tree_gather, NULL);
        break;
    case COMMAND_SCATTER:
        use(&schedule, tree_scatter, NULL);
        break;
    case COMMAND_ALLTOALL:
        use(&schedule, bytes <= ALLTOALL_SMALL && size >= FEW_RANKS ? bruck_alltoall : pairwise_alltoall, NULL);
        break;
    case COMMAND_ALLGATHER:
        use(&schedule, allgather_of(blocks(shape, 0, size)), NULL);
        break;
    case COMMAND_REDUCE_SCATTER:
        use(&schedule, blocks(shape, 0, size) >= RING_FROM_TOTAL ? ring_reduce_scatter : log_reduce_scatter, NULL);
        break;
    default:
        choose_barrier(&schedule, profile);
    }
    return schedule;
}

static int from_root(const schedule_t *schedule, int rank)
{
    return rank == NOBODY ? NOBODY : (rank + schedule->root) % schedule->shape.size;
}

bool schedule_next(schedule_t *schedule, round_t *round_p)
{
    while (schedule->phases[schedule->phase]) {
        round_t round = {.send_to = NOBODY, .receive_from = NOBODY};
        if (!schedule->phases[schedule->phase](&schedule->shape, schedule->index++, &round)) {
            schedule->phase++;
            schedule->index = 0;
        } else if (round.send_to != NOBODY || round.receive_from != NOBODY) {
            round.send_to = from_root(schedule, round.send_to);
            round.receive_from = from_root(schedule, round.receive_from);
            *round_p = round;
            return true;
        }
    }
    return false;
}
