/* Phases in which all ranks exchange data.
 *
 * Halving and doubling need a power of two. To get there the first ranks fold: they pair up, and one of each pair hands
 * its data to the other and sits out until the result is unfolded. The ranks that go on are the core.
 *
 *   rank   0 1 2 3 4 5
 *   place  0 - 1 - 2 3     in the core */
#include "engine/phase.h"

/* From this size on, MPICH gathers a scattered broadcast in a ring. */
enum { RING_FROM_BYTES = 524288 };

static bool shift(const shape_t *shape, int distance, int64_t bytes, round_t *round)
{
    round->send_to = shape_wrap(shape, shape->rank + distance);
    round->receive_from = shape_wrap(shape, shape->rank - distance);
    round->send_bytes = bytes;
    return true;
}

static bool trade(int partner, int64_t bytes, round_t *round)
{
    round->send_to = round->receive_from = partner;
    round->send_bytes = bytes;
    return true;
}

bool phase_copy_block(const shape_t *shape, int index, round_t *round)
{
    round->own_bytes = shape_blocks(shape, shape->rank, 1);
    return index == 0;
}

bool phase_copy_all_blocks(const shape_t *shape, int index, round_t *round)
{
    round->own_bytes = shape_blocks(shape, 0, shape->size);
    return index == 0;
}

bool phase_dissemination(const shape_t *shape, int index, round_t *round)
{
    return index < ceil_log2(shape->size) && shift(shape, 1 << index, 0, round);
}

/* Open MPI's barrier does not fold neighbours: the ranks past the largest power of two report to the first ones. */
bool phase_doubling_barrier(const shape_t *shape, int index, round_t *round)
{
    int levels = floor_log2(shape->size), core = 1 << levels;
    bool extra = shape->rank >= core, first = index == 0;
    if (first || index == levels + 1) {
        int partner = extra ? shape->rank - core : shape->rank + core;
        if (partner < shape->size)
            *(extra == first ? &round->send_to : &round->receive_from) = partner;
    } else if (!extra && index <= levels) {
        trade(shape->rank ^ (1 << (index - 1)), 0, round);
    }
    return index <= levels + 1;
}

static int core_size(const shape_t *shape)
{
    return 1 << floor_log2(shape->size);
}

static int place_of(const shape_t *shape, int rank)
{
    int pairs = shape->size - core_size(shape);
    return rank < 2 * pairs ? rank / 2 : rank - pairs;
}

/* The lower of the one or two ranks that a place stands for. */
static int first_at(const shape_t *shape, int place)
{
    return place + MIN(place, shape->size - core_size(shape));
}

/* The root, which is `peer` here, never sits out. */
static int rank_at(const shape_t *shape, int place)
{
    return place == place_of(shape, shape->peer) ? shape->peer : first_at(shape, place);
}

static bool is_in_core(const shape_t *shape)
{
    return rank_at(shape, place_of(shape, shape->rank)) == shape->rank;
}

static int64_t blocks_at(const shape_t *shape, int place, int count)
{
    int first = first_at(shape, place);
    return shape_blocks(shape, first, first_at(shape, place + count) - first);
}

static bool fold(const shape_t *shape, int index, bool inwards, int64_t bytes, round_t *round)
{
    if (index > 0 || shape->rank >= 2 * (shape->size - core_size(shape)))
        return false;
    *(is_in_core(shape) == inwards ? &round->receive_from : &round->send_to) = shape->rank ^ 1;
    round->send_bytes = bytes;
    round->reduces = inwards;
    return true;
}

bool phase_fold(const shape_t *shape, int index, round_t *round)
{
    return fold(shape, index, true, shape->bytes, round);
}

bool phase_unfold(const shape_t *shape, int index, round_t *round)
{
    return fold(shape, index, false, shape->bytes, round);
}

bool phase_fold_blocks(const shape_t *shape, int index, round_t *round)
{
    return fold(shape, index, true, shape_blocks(shape, 0, shape->size), round);
}

bool phase_unfold_blocks(const shape_t *shape, int index, round_t *round)
{
    return fold(shape, index, false, shape_blocks(shape, shape->rank ^ 1, 1), round);
}

static bool has_level(const shape_t *shape, int index)
{
    return index < floor_log2(shape->size) && is_in_core(shape);
}

static bool trade_in_core(const shape_t *shape, int distance, int64_t bytes, round_t *round)
{
    return trade(rank_at(shape, place_of(shape, shape->rank) ^ distance), bytes, round);
}

/* Trades half of the bytes at distance 1, a quarter at distance 2, and so on. */
static bool trade_share(const shape_t *shape, int distance, round_t *round)
{
    int core = core_size(shape);
    return trade_in_core(shape, distance, divide_up(shape->bytes, core) * (core / 2 / distance), round);
}

bool phase_doubling(const shape_t *shape, int index, round_t *round)
{
    round->reduces = true;
    return has_level(shape, index) && trade_in_core(shape, 1 << index, shape->bytes, round);
}

bool phase_near_halving(const shape_t *shape, int index, round_t *round)
{
    round->reduces = true;
    return has_level(shape, index) && trade_share(shape, 1 << index, round);
}

bool phase_far_doubling(const shape_t *shape, int index, round_t *round)
{
    return has_level(shape, index) && trade_share(shape, core_size(shape) >> (index + 1), round);
}

/* Those of that doubling's messages that lead to the root. */
bool phase_far_gather(const shape_t *shape, int index, round_t *round)
{
    if (!phase_far_doubling(shape, index, round))
        return false;
    int distance = core_size(shape) >> (index + 1), away = place_of(shape, shape->rank) ^ place_of(shape, shape->peer);
    *(away < distance ? &round->send_to : &round->receive_from) = NOBODY;
    return away < 2 * distance;
}

/* This order leaves each place with its own blocks. */
bool phase_far_halving(const shape_t *shape, int index, round_t *round)
{
    if (!has_level(shape, index))
        return false;
    int distance = core_size(shape) >> (index + 1), other = place_of(shape, shape->rank) ^ distance;
    round->reduces = true;
    return trade_in_core(shape, distance, blocks_at(shape, other & -distance, distance), round);
}

static int reverse_bits(const shape_t *shape, int place)
{
    int reversed = 0;
    for (int bit = 0; bit < floor_log2(shape->size); bit++)
        reversed = 2 * reversed + (place >> bit & 1);
    return reversed;
}

/* This order leaves a place with the blocks of the one whose number has its bits in reverse. */
bool phase_near_halving_blocks(const shape_t *shape, int index, round_t *round)
{
    if (!has_level(shape, index))
        return false;
    int count = core_size(shape) >> (index + 1), other = place_of(shape, shape->rank) ^ (1 << index);
    round->reduces = true;
    return trade_in_core(shape, 1 << index, blocks_at(shape, reverse_bits(shape, other) & -count, count), round);
}

bool phase_reverse_bits(const shape_t *shape, int index, round_t *round)
{
    int place = place_of(shape, shape->rank), other = reverse_bits(shape, place);
    return index == 0 && is_in_core(shape) && other != place &&
           trade(rank_at(shape, other), blocks_at(shape, other, 1), round);
}

bool phase_bruck_allgather(const shape_t *shape, int index, round_t *round)
{
    if (index >= ceil_log2(shape->size))
        return false;
    int distance = 1 << index;
    return shift(shape, -distance, shape_blocks(shape, shape->rank, MIN(distance, shape->size - distance)), round);
}

/* Recursive doubling on a power of two, and else Bruck's. */
bool phase_log_allgather(const shape_t *shape, int index, round_t *round)
{
    if (shape->size != core_size(shape))
        return phase_bruck_allgather(shape, index, round);
    int distance = 1 << index;
    return distance < shape->size &&
           trade(shape->rank ^ distance, shape_blocks(shape, shape->rank & -distance, distance), round);
}

bool phase_ring_allgather(const shape_t *shape, int index, round_t *round)
{
    return index < shape->size - 1 && shift(shape, 1, shape_blocks(shape, shape->rank - index, 1), round);
}

bool phase_allgather_by_size(const shape_t *shape, int index, round_t *round)
{
    return (shape->bytes >= RING_FROM_BYTES ? phase_ring_allgather : phase_log_allgather)(shape, index, round);
}

/* A rank trades with its two neighbours in turn. After the first round, it passes on the pair of blocks that it got
 * last: those of the pairs of ranks come from ever further away, from the left and from the right in turn. */
bool phase_neighbor_allgather(const shape_t *shape, int index, round_t *round)
{
    int rank = shape->rank, towards = (rank + index) % 2 ? -1 : 1;
    int64_t bytes = index ? shape_blocks(shape, (rank & ~1) - towards * (index & ~1), 2) : shape_blocks(shape, rank, 1);
    return index < shape->size / 2 && trade(shape_wrap(shape, rank + towards), bytes, round);
}

/* phase_log_allgather backwards. */
bool phase_log_reduce_scatter(const shape_t *shape, int index, round_t *round)
{
    int mirrored = ceil_log2(shape->size) - 1 - index;
    round_t own, partners;
    if (mirrored < 0 || !phase_log_allgather(shape, mirrored, &own))
        return false;
    shape_t partner = *shape;
    partner.rank = own.receive_from;
    if (!phase_log_allgather(&partner, mirrored, &partners))
        return false;
    *round = (round_t){own.receive_from, own.send_to, partners.send_bytes, .writer = NOBODY, .reduces = true};
    return true;
}

bool phase_ring_reduce_scatter(const shape_t *shape, int index, round_t *round)
{
    round->reduces = true;
    return index < shape->size - 1 && shift(shape, 1, shape_blocks(shape, shape->rank - index - 1, 1), round);
}

bool phase_pairwise_reduce_scatter(const shape_t *shape, int index, round_t *round)
{
    round->reduces = true;
    return index < shape->size - 1 && shift(shape, index + 1, shape_blocks(shape, shape->rank + index + 1, 1), round);
}

/* Round k forwards the blocks whose distance has bit k set. */
bool phase_bruck_alltoall(const shape_t *shape, int index, round_t *round)
{
    if (index >= ceil_log2(shape->size))
        return false;
    int bit = 1 << index;
    int count = shape->size / (2 * bit) * bit + MAX(0, shape->size % (2 * bit) - bit);
    round->blocks = count;
    return shift(shape, bit, count * shape->bytes, round);
}

bool phase_linear_alltoall(const shape_t *shape, int index, round_t *round)
{
    round->overlaps = shape_overlaps(shape, index, shape->size - 1);
    return index < shape->size - 1 && shift(shape, index + 1, shape->bytes, round);
}

bool phase_xor_alltoall(const shape_t *shape, int index, round_t *round)
{
    return index < shape->size - 1 && trade(shape->rank ^ (index + 1), shape->bytes, round);
}

/* A shift that does not go round the end. */
static bool pass_upwards(const shape_t *shape, int distance, round_t *round)
{
    round->send_to = shape->rank + distance < shape->size ? shape->rank + distance : NOBODY;
    round->receive_from = shape->rank >= distance ? shape->rank - distance : NOBODY;
    round->send_bytes = shape->bytes;
    round->reduces = true;
    return true;
}

bool phase_prefix_doubling(const shape_t *shape, int index, round_t *round)
{
    return index < ceil_log2(shape->size) && pass_upwards(shape, 1 << index, round);
}

bool phase_prefix_shift(const shape_t *shape, int index, round_t *round)
{
    return index == 0 && pass_upwards(shape, 1, round);
}

bool phase_prefix_chain(const shape_t *shape, int index, round_t *round)
{
    pass_upwards(shape, 1, round);
    *(index == 0 ? &round->send_to : &round->receive_from) = NOBODY;
    return index < 2;
}
