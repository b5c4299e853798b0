/* Phases that go from the root or to it. These are the trees on 8 ranks, as each parent and its children:
 *
 *   binomial, or knomial of radix 2   binomial-near   binary    kary of radix 2
 *   0: 4 2 1                          0: 1 2 4        0: 1 2    0: 1 2
 *   4: 6 5                            1: 3 5          1: 3 5    1: 3 4
 *   2: 3                              2: 6            2: 4 6    2: 5 6
 *   6: 7                              3: 7            3: 7      3: 7 */
#include "engine/phase.h"

family_t tree_knomial(const shape_t *shape, int child)
{
    int rank = shape->rank, radix = shape->radix;
    family_t family = {.parent = NOBODY};
    for (int64_t step = 1; step < shape->size; step *= radix) {
        if (rank % (step * radix)) {
            family.parent = (int)(rank - rank % (step * radix));
            break;
        }
        family.children += (int)MIN(radix - 1, (shape->size - 1 - rank) / step);
    }
    if (child >= 0 && child < family.children) {
        int from_nearest = family.children - 1 - child, distance = from_nearest % (radix - 1) + 1;
        for (int level = from_nearest / (radix - 1); level > 0; level--)
            distance *= radix;
        family.child = rank + distance;
    }
    return family;
}

family_t tree_binomial_near(const shape_t *shape, int child)
{
    int rank = shape->rank, nearest = rank ? 2 << floor_log2(rank) : 1;
    family_t family = {.parent = rank ? rank - nearest / 2 : NOBODY};
    for (int64_t distance = nearest; rank + distance < shape->size; distance *= 2)
        if (family.children++ == child)
            family.child = (int)(rank + distance);
    return family;
}

/* Open MPI's, in which the odd ranks are below rank 1 and the even ones below rank 2. */
family_t tree_binary(const shape_t *shape, int child)
{
    int rank = shape->rank, width = 1 << floor_log2(rank + 1), along = rank + 1 - width;
    return (family_t){.parent = rank ? width / 2 - 1 + along % (width / 2) : NOBODY,
                      .children = MIN(2, (shape->size - 1 - rank) / width),
                      .child = rank + (child + 1) * width};
}

family_t tree_kary(const shape_t *shape, int child)
{
    int first = (int)MIN((int64_t)shape->rank * shape->radix + 1, shape->size);
    return (family_t){.parent = shape->rank ? (shape->rank - 1) / shape->radix : NOBODY,
                      .children = MIN(shape->radix, shape->size - first),
                      .child = first + child};
}

/* Each subtree is a range of ranks, so that few edges leave a cache or a socket. */
family_t tree_of_ranges(const shape_t *shape, int child)
{
    int top = 0, below = shape->size - 1, parent = NOBODY;
    while (top != shape->rank) {
        int width = (int)divide_up(below, shape->radix), skipped = (shape->rank - top - 1) / width * width;
        parent = top;
        top += 1 + skipped;
        below = MIN(width, below - skipped) - 1;
    }
    int width = (int)divide_up(below, shape->radix);
    return (family_t){parent, below ? (int)divide_up(below, width) : 0, top + 1 + child * width};
}

/* One level of a binomial tree: a rank whose lowest set bit is `distance` is the child of the rank that far below. */
static void binomial_edge(const shape_t *shape, int distance, int *parent_p, int *child_p)
{
    int position = shape->rank & (2 * distance - 1);
    if (position == distance)
        *parent_p = shape->rank - distance;
    else if (position == 0 && shape->rank + distance < shape->size)
        *child_p = shape->rank + distance;
}

bool phase_binomial_down(const shape_t *shape, int index, round_t *round)
{
    int level = ceil_log2(shape->size) - 1 - index;
    if (level >= 0)
        binomial_edge(shape, 1 << level, &round->receive_from, &round->send_to);
    round->send_bytes = shape->bytes;
    return level >= 0;
}

bool phase_binomial_up(const shape_t *shape, int index, round_t *round)
{
    if (index >= ceil_log2(shape->size))
        return false;
    binomial_edge(shape, 1 << index, &round->send_to, &round->receive_from);
    round->send_bytes = shape->bytes;
    round->reduces = shape->reduces;
    return true;
}

/* The blocks of a rank that is not the root, and of all below it in the binomial tree. */
static int64_t subtree(const shape_t *shape, int rank)
{
    return shape_blocks(shape, rank, MIN(rank & -rank, shape->size - rank));
}

bool phase_binomial_scatter(const shape_t *shape, int index, round_t *round)
{
    bool exists = phase_binomial_down(shape, index, round);
    if (round->send_to != NOBODY)
        round->send_bytes = subtree(shape, round->send_to);
    return exists;
}

bool phase_binomial_gather(const shape_t *shape, int index, round_t *round)
{
    bool exists = phase_binomial_up(shape, index, round);
    round->send_bytes = subtree(shape, shape->rank);
    return exists;
}

static bool linear(const shape_t *shape, int index, int *root_peer_p, int *other_peer_p, round_t *round)
{
    int rounds = shape->rank == 0 ? shape->size - 1 : 1;
    *(shape->rank == 0 ? root_peer_p : other_peer_p) = shape->rank == 0 ? index + 1 : 0;
    round->send_bytes = shape_blocks(shape, shape->rank == 0 ? index + 1 : shape->rank, 1);
    round->overlaps = shape_overlaps(shape, index, rounds);
    return index < rounds;
}

bool phase_linear_down(const shape_t *shape, int index, round_t *round)
{
    return linear(shape, index, &round->send_to, &round->receive_from, round);
}

bool phase_linear_up(const shape_t *shape, int index, round_t *round)
{
    round->reduces = shape->reduces;
    return linear(shape, index, &round->receive_from, &round->send_to, round);
}

/* The root asks one rank after another. It asks the next when it has the first segment, and the rest is on its way. */
bool phase_gather_on_request(const shape_t *shape, int index, round_t *round)
{
    if (shape->rank == 0) {
        int rounds = 2 * (shape->size - 1);
        round->receive_from = index / 2 + 1;
        round->send_to = index % 2 ? NOBODY : round->receive_from;
        round->overlaps = index % 2 && index + 1 < rounds;
        return index < rounds;
    }
    int64_t block = shape_blocks(shape, shape->rank, 1), first = shape->segment ? MIN(shape->segment, block) : block;
    *(index ? &round->send_to : &round->receive_from) = 0;
    round->send_bytes = index == 1 ? first : block - first;
    return index < 3;
}

static bool hand_over(const shape_t *shape, int index, int from, int to, round_t *round)
{
    round->send_to = shape->rank == from ? to : NOBODY;
    round->receive_from = shape->rank == to ? from : NOBODY;
    round->send_bytes = shape->bytes;
    return index == 0 && from != to;
}

bool phase_to_peer(const shape_t *shape, int index, round_t *round)
{
    return hand_over(shape, index, 0, shape->peer, round);
}

bool phase_from_peer(const shape_t *shape, int index, round_t *round)
{
    return hand_over(shape, index, shape->peer, 0, round);
}

bool phase_chain_to_peer(const shape_t *shape, int index, round_t *round)
{
    int from = shape->rank - 1 + index;
    if (from >= 0 && from < shape->peer)
        hand_over(shape, 0, from, from + 1, round);
    return index < 2;
}

static int64_t segment_bytes(const shape_t *shape, int segment)
{
    return MIN(shape->segment, shape->bytes - segment * shape->segment);
}

/* In each pass a rank receives one segment while it sends on the one before. */
bool phase_pipelined_down(const shape_t *shape, int index, round_t *round)
{
    int receives = shape->rank != 0 && shape->pass < shape->segments;
    family_t family = shape->tree(shape, index - receives);
    int rounds = receives + (shape->pass > 0 ? family.children : 0);
    if (index < receives)
        round->receive_from = family.parent;
    else
        round->send_to = family.child;
    round->send_bytes = segment_bytes(shape, shape->pass - 1);
    round->overlaps = index + 1 < rounds;
    return index < rounds;
}

bool phase_pipelined_up(const shape_t *shape, int index, round_t *round)
{
    family_t family = shape->tree(shape, index);
    int receives = shape->pass < shape->segments ? family.children : 0;
    int rounds = receives + (shape->rank != 0 && shape->pass > 0);
    if (index < receives)
        round->receive_from = family.child;
    else
        round->send_to = family.parent;
    round->send_bytes = segment_bytes(shape, shape->pass - 1);
    round->reduces = true;
    round->overlaps = index + 1 < rounds;
    return index < rounds;
}

/* The odd ranks have one half, and the even ranks the other. The root serves a rank that is left without a partner. */
bool phase_swap_halves(const shape_t *shape, int index, round_t *round)
{
    int rank = shape->rank, last = shape->size - 1;
    if (rank == 0 || (rank == last && last % 2))
        return last % 2 && hand_over(shape, index, 0, last, round);
    round->send_to = round->receive_from = rank % 2 ? rank + 1 : rank - 1;
    round->send_bytes = shape->bytes;
    return index == 0;
}

/* In shared memory the messages are flags. The root copies a segment in, and each other rank
 * copies it out once it has passed the flag on. */
bool phase_shared_down(const shape_t *shape, int index, round_t *round)
{
    family_t family = shape->tree(shape, index - 1);
    round->flags = true;
    /* The root takes the lines back from the furthest reader. The others fetch them from the nearest. */
    round->writer = shape_wrap(shape, shape->rank - 1);
    if (index == (shape->rank == 0 ? 0 : family.children + 1))
        round->copy_bytes = segment_bytes(shape, shape->pass);
    if (index == 0) {
        round->receive_from = family.parent;
    } else if (index <= family.children) {
        round->send_to = family.child;
        round->overlaps = index < family.children;
    }
    return shape->pass < shape->segments && index <= family.children + 1;
}

/* Each rank copies a segment into its cell, and combines its children's cells with that as their flags come. */
bool phase_shared_up(const shape_t *shape, int index, round_t *round)
{
    family_t family = shape->tree(shape, index);
    round->flags = true;
    *(index == 0 ? &round->copy_bytes : &round->combine_bytes) = segment_bytes(shape, shape->pass);
    if (index <= family.children)
        round->writer = index ? shape->tree(shape, index - 1).child : family.parent;
    if (index < family.children)
        round->receive_from = family.child;
    else
        round->send_to = family.parent;
    return shape->pass < shape->segments && index <= family.children;
}

/* Each segment goes up and comes down again before the next starts. */
bool phase_shared_up_and_down(const shape_t *shape, int index, round_t *round)
{
    int rounds_up = shape->tree(shape, 0).children + 1;
    if (index < rounds_up)
        return phase_shared_up(shape, index, round);
    shape_t release = *shape;
    release.radix = shape->reduces ? SHARED_RELEASE_RADIX : shape->radix;
    return phase_shared_down(&release, index - rounds_up, round);
}
