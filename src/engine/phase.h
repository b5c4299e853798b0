/* The phases that collective algorithms are made of, as pure arithmetic.
 *
 * A phase is a series of rounds, in each of which a rank sends and receives at most one message. A block is one rank's
 * part of the data. A segmented phase is run once for each segment, and each such run is a pass. */
#ifndef RMASIM_ENGINE_PHASE_H
#define RMASIM_ENGINE_PHASE_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum { NOBODY = -1 };

/* MPICH's defaults for collectives in shared memory. */
enum { SHARED_RELEASE_RADIX = 64, SHARED_CELL_BYTES = 8192 };

typedef struct {
    int send_to, receive_from; /* or NOBODY */
    int64_t send_bytes;
    int64_t own_bytes;                 /* that the rank copies between its own buffers, before the messages */
    int64_t copy_bytes, combine_bytes; /* its work in shared memory, likewise */
    int blocks;                        /* that it picks out of its buffer for the message */
    int writer;                        /* whose cache has the lines for that work, or NOBODY for the rank's own */
    bool reduces;                      /* what it receives */
    bool overlaps;                     /* the next round starts without waiting for this one */
    bool flags;                        /* its messages are flags in shared memory */
} round_t;

typedef struct shape shape_t;

typedef struct {
    int parent; /* or NOBODY */
    int children;
    int child; /* the one that was asked for, if there are that many */
} family_t;

/* The rank's place in a tree from rank 0. Children are numbered in the order in which a broadcast serves them. */
typedef family_t (*tree_t)(const shape_t *shape, int child);

/* One rank's view of a phase. Ranks count from the root, except in the phases that heed `peer`. */
struct shape {
    int rank, size;
    int64_t bytes;
    const int64_t *offsets; /* NULL, or where each block begins and the last ends, in place of `bytes` for each */
    tree_t tree;
    int64_t segment; /* bytes */
    int segments, pass;
    int radix, batch;
    int peer;
    bool splits; /* `bytes` is the whole, of which each block is a share */
    bool reduces;
};

/* Fills in that round, or returns false if the phase has fewer. */
typedef bool phase_t(const shape_t *shape, int index, round_t *round);

/* phase_trees.c: from and to the root. */
family_t tree_knomial(const shape_t *shape, int child);
family_t tree_binomial_near(const shape_t *shape, int child);
family_t tree_binary(const shape_t *shape, int child);
family_t tree_kary(const shape_t *shape, int child);
family_t tree_of_ranges(const shape_t *shape, int child);
phase_t phase_binomial_down, phase_binomial_up, phase_binomial_scatter, phase_binomial_gather;
phase_t phase_linear_down, phase_linear_up, phase_gather_on_request, phase_to_peer, phase_from_peer;
phase_t phase_chain_to_peer, phase_pipelined_down, phase_pipelined_up, phase_swap_halves;
phase_t phase_shared_down, phase_shared_up, phase_shared_up_and_down;

/* phase_exchanges.c: among all ranks. */
phase_t phase_copy_block, phase_copy_all_blocks;
phase_t phase_dissemination, phase_doubling_barrier;
phase_t phase_fold, phase_unfold, phase_doubling, phase_near_halving, phase_far_doubling, phase_far_gather;
phase_t phase_fold_blocks, phase_unfold_blocks, phase_far_halving, phase_near_halving_blocks, phase_reverse_bits;
phase_t phase_bruck_allgather, phase_log_allgather, phase_ring_allgather, phase_allgather_by_size;
phase_t phase_neighbor_allgather;
phase_t phase_log_reduce_scatter, phase_ring_reduce_scatter, phase_pairwise_reduce_scatter;
phase_t phase_bruck_alltoall, phase_linear_alltoall, phase_xor_alltoall;
phase_t phase_prefix_doubling, phase_prefix_chain, phase_prefix_shift;

static inline int floor_log2(int n)
{
    return (int)g_bit_storage(n) - 1;
}

static inline int ceil_log2(int n)
{
    return n > 1 ? (int)g_bit_storage(n - 1) : 0;
}

static inline int64_t divide_up(int64_t dividend, int64_t divisor)
{
    return dividend / divisor + (dividend % divisor != 0);
}

static inline int shape_wrap(const shape_t *shape, int rank)
{
    return (rank % shape->size + shape->size) % shape->size;
}

/* The bytes of `count` blocks from `first` on, round the end. */
static inline int64_t shape_blocks(const shape_t *shape, int first, int count)
{
    const int64_t *offsets = shape->offsets;
    if (!offsets)
        return count * (shape->splits ? divide_up(shape->bytes, shape->size) : shape->bytes);
    int start = shape_wrap(shape, first), end = start + count;
    return offsets[MIN(end, shape->size)] - offsets[start] + offsets[MAX(end - shape->size, 0)];
}

/* Whether that one of `rounds` is in the same batch as the next. */
static inline bool shape_overlaps(const shape_t *shape, int index, int rounds)
{
    return index + 1 < rounds && (!shape->batch || (index + 1) % shape->batch != 0);
}

#endif
