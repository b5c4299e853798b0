/* Runs random RMA programs, and checks them against a sequential model.
 * Usage: random_rma FIRST_SEED PROGRAMS. Prints "ok" and how many operations it checked.
 *
 * Every rank draws the same program and applies all of it to its own model of every window, but calls MPI only for its
 * share. In an epoch each origin has one region of each target to itself, where it avoids conflicts or flushes between
 * them. All origins accumulate into one more region, with an operation that commutes. So there is one right result. */
#include <mpi.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_RANKS = 8, REGION = 3000, CELLS = (MAX_RANKS + 1) * REGION, EPOCHS = 6, MAX_STEPS = 24, MAX_DEPTH = 3 };
enum { FENCE, PSCW, LOCK, LOCK_ALL, EPOCH_KINDS };
enum { PUT, GET, ACCUMULATE, GET_ACCUMULATE, FETCH_AND_OP, COMPARE_AND_SWAP, OPERATION_KINDS };
enum { CREATE, ALLOC_MEM, ALLOCATE, DYNAMIC, SHARED, FLAVORS };
/* How a cell has been used since its last flush. Accumulates add their operation's index to UPDATED. */
enum { UNUSED, READ, WRITTEN, SWAPPED, UPDATED };
enum { SUM, BXOR, MAX, PROD, MIN, BAND, BOR, REPLACE, NO_OP, COMMUTING = REPLACE };
static const MPI_Op ops[] = {MPI_SUM, MPI_BXOR, MPI_MAX, MPI_PROD, MPI_MIN, MPI_BAND, MPI_BOR, MPI_REPLACE, MPI_NO_OP};

typedef uint32_t cell_t;
#define CELL MPI_UINT32_T

/* A datatype, and the cells that it covers in packing order, all in [0, extent). */
typedef struct {
    MPI_Datatype type;
    int count, cells, extent;
    int *at;
} shape_t;

/* An operation of this rank whose buffers are still in use. */
typedef struct {
    int target, result_cells;
    cell_t *operand, *result, *expected;
    MPI_Request request;
} pending_t;

static uint64_t state;
static int rank, size, seed, epoch, operations;
static MPI_Win win;
static cell_t *memory, model[MAX_RANKS][CELLS];
static MPI_Aint start[MAX_RANKS], step[MAX_RANKS]; /* the displacement of a rank's first cell, and of each next one */
static unsigned char use[MAX_RANKS][REGION];
static pending_t pending[MAX_STEPS];
static int pending_count;

static uint32_t draw(uint32_t limit)
{
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)((state >> 32) * limit >> 32);
}

static cell_t *random_cells(int count)
{
    cell_t *cells = calloc(count + 1, sizeof *cells);
    for (int i = 0; i < count; i++) {
        cells[i] = draw(INT32_MAX);
    }
    return cells;
}

static void compare(const char *what, const cell_t *got, const cell_t *expected, int count)
{
    for (int i = 0; i < count; i++) {
        if (got[i] != expected[i]) {
            printf("seed %d, epoch %d, rank %d: %s[%d] is %u, not %u\n", seed, epoch, rank, what, i, got[i],
                   expected[i]);
            fflush(stdout);
            MPI_Abort(MPI_COMM_WORLD, 1);
        }
    }
}

static int draw_divisor(int number)
{
    int divisor = 1 + (int)draw(number);
    while (number % divisor) {
        divisor--;
    }
    return divisor;
}

static void shape_free(shape_t *shape)
{
    if (shape->type != CELL) {
        MPI_Type_free(&shape->type);
    }
    free(shape->at);
}

/* Adds `copies` of `part`, from the cell `first`. */
static void shape_append(shape_t *shape, const shape_t *part, int first, int copies)
{
    for (int i = 0; i < copies * part->cells; i++) {
        int cell = first + i / part->cells * part->extent + part->at[i % part->cells];
        shape->at[shape->cells++] = cell;
        shape->extent = cell < shape->extent ? shape->extent : cell + 1;
    }
}

/* Makes the shape `rows` times `columns` copies of `part`, with a random constructor. */
static void shape_repeat(shape_t *shape, const shape_t *part, int rows, int columns)
{
    int stride = columns + (int)draw(3), constructor = (int)draw(4), shift = (int)draw(rows);
    int *firsts = calloc(rows, sizeof *firsts);
    for (int i = 0; i < rows; i++) {
        firsts[i] = i * stride;
    }
    if (constructor == 0) {
        MPI_Type_vector(rows, columns, stride, part->type, &shape->type);
    } else if (constructor == 1) {
        for (int i = 0; i < rows; i++) {
            firsts[i] = (i + shift) % rows * stride;
        }
        MPI_Type_create_indexed_block(rows, columns, firsts, part->type, &shape->type);
    } else if (constructor == 2) {
        int sizes[] = {rows + 1, stride}, subsizes[] = {rows, columns}, starts[] = {1, stride - columns};
        for (int i = 0; i < rows; i++) {
            firsts[i] += stride + starts[1];
        }
        MPI_Type_create_subarray(2, sizes, subsizes, starts, MPI_ORDER_C, part->type, &shape->type);
    } else {
        MPI_Datatype backwards;
        MPI_Aint row_bytes = (MPI_Aint)sizeof(cell_t) * stride * part->extent, last = (rows - 1) * row_bytes;
        for (int i = 0; i < rows; i++) {
            firsts[i] = (rows - 1 - i) * stride;
        }
        MPI_Type_create_hvector(rows, columns, -row_bytes, part->type, &backwards);
        MPI_Type_create_hindexed_block(1, 1, &last, backwards, &shape->type);
        MPI_Type_free(&backwards);
    }
    for (int i = 0; i < rows; i++) {
        shape_append(shape, part, firsts[i] * part->extent, columns);
    }
    free(firsts);
}

/* One item of a random type. */
static shape_t shape_nest(int cells, int depth)
{
    shape_t shape = {.type = CELL, .count = 1, .at = calloc(cells, sizeof(int))};
    if (depth == 0) {
        shape_append(&shape, &(shape_t){.cells = 1, .extent = 1, .at = &(int){0}}, 0, cells);
        if (cells > 1) {
            MPI_Type_contiguous(cells, CELL, &shape.type);
        }
        return shape;
    }
    bool is_struct = cells > 1 && draw(4) == 0;
    int copies = draw_divisor(cells);
    shape_t part = shape_nest(is_struct ? 1 + (int)draw(cells - 1) : cells / copies, (int)draw(depth));
    if (is_struct) {
        shape_t rest = shape_nest(cells - part.cells, (int)draw(depth));
        int first = rest.extent + (int)draw(2);
        MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){first * (MPI_Aint)sizeof(cell_t), 0},
                               (MPI_Datatype[]){part.type, rest.type}, &shape.type);
        shape_append(&shape, &part, first, 1);
        shape_append(&shape, &rest, 0, 1);
        shape_free(&rest);
    } else {
        int columns = draw_divisor(copies);
        shape_repeat(&shape, &part, copies / columns, columns);
    }
    shape_free(&part);
    MPI_Datatype unsized = shape.type;
    shape.extent += (int)draw(2);
    MPI_Type_create_resized(unsized, 0, shape.extent * (MPI_Aint)sizeof(cell_t), &shape.type);
    MPI_Type_free(&unsized);
    return shape;
}

/* A count and a committed type that fit in a region. */
static shape_t shape_draw(int cells, bool predefined)
{
    for (;;) {
        int count = predefined || draw(4) == 0 ? cells : draw_divisor(cells);
        shape_t item = shape_nest(cells / count, predefined ? 0 : (int)draw(MAX_DEPTH + 1));
        shape_t shape = {.type = item.type, .count = count, .at = calloc(cells, sizeof(int))};
        shape_append(&shape, &item, 0, count);
        free(item.at);
        if (shape.extent <= REGION) {
            MPI_Type_commit(&shape.type);
            return shape;
        }
        shape_free(&shape);
    }
}

static cell_t apply(int op, cell_t old, cell_t operand)
{
    const cell_t results[] = {[SUM] = old + operand,
                              [BXOR] = old ^ operand,
                              [MAX] = old > operand ? old : operand,
                              [PROD] = old * operand,
                              [MIN] = old < operand ? old : operand,
                              [BAND] = old & operand,
                              [BOR] = old | operand,
                              [REPLACE] = operand,
                              [NO_OP] = old};
    return results[op];
}

/* After the operation's local completion. */
static void retire(pending_t *operation)
{
    compare("result", operation->result, operation->expected, operation->result_cells);
    MPI_Wait(&operation->request, MPI_STATUS_IGNORE);
    free(operation->operand);
    free(operation->result);
    free(operation->expected);
    *operation = pending[--pending_count];
}

/* A negative target stands for all. */
static void retire_target(int target)
{
    for (int i = pending_count - 1; i >= 0; i--) {
        if (target < 0 || pending[i].target == target) {
            retire(&pending[i]);
        }
    }
}

static void flush(int origin, int target, bool local)
{
    bool all = draw(3) == 0;
    if (!local) {
        memset(use[all ? 0 : target], UNUSED, all ? sizeof use : sizeof use[0]);
    }
    if (origin != rank) {
        return;
    }
    if (all) {
        (local ? MPI_Win_flush_local_all : MPI_Win_flush_all)(win);
    } else {
        (local ? MPI_Win_flush_local : MPI_Win_flush)(target, win);
    }
    retire_target(all ? -1 : target);
}

typedef struct {
    int kind, op, target, offset;
    bool by_request;
    cell_t compared;
    shape_t operand, result, there;
} operation_t;

static void issue(const operation_t *o, pending_t *p, int first_cell)
{
    MPI_Aint at = start[o->target] + first_cell * step[o->target];
    const shape_t *in = &o->operand, *out = &o->result, *there = &o->there;
#define CALL(plain, requested, ...) (o->by_request ? requested(__VA_ARGS__, win, &p->request) : plain(__VA_ARGS__, win))
    switch (o->kind) {
    case PUT:
        CALL(MPI_Put, MPI_Rput, p->operand, in->count, in->type, o->target, at, there->count, there->type);
        break;
    case GET:
        CALL(MPI_Get, MPI_Rget, p->result, out->count, out->type, o->target, at, there->count, there->type);
        break;
    case ACCUMULATE:
        CALL(MPI_Accumulate, MPI_Raccumulate, p->operand, in->count, in->type, o->target, at, there->count, there->type,
             ops[o->op]);
        break;
    case GET_ACCUMULATE:
        CALL(MPI_Get_accumulate, MPI_Rget_accumulate, p->operand, in->count, in->type, p->result, out->count, out->type,
             o->target, at, there->count, there->type, ops[o->op]);
        break;
    case FETCH_AND_OP:
        MPI_Fetch_and_op(p->operand, p->result, CELL, o->target, at, ops[o->op], win);
        break;
    default:
        p->operand[1] = o->compared;
        MPI_Compare_and_swap(p->operand, &p->operand[1], p->result, CELL, o->target, at, win);
    }
}

/* Applies the operation to the model, and makes the call if this rank is its origin. */
static void perform(operation_t *o, int origin, int region)
{
    int first_cell = region * REGION + o->offset;
    cell_t *cells = &model[o->target][first_cell];
    pending_t *p = &pending[pending_count++];
    *p = (pending_t){.target = o->target, .result_cells = o->result.extent, .request = MPI_REQUEST_NULL};
    p->operand = random_cells(o->operand.extent);
    p->result = random_cells(p->result_cells);
    p->expected = memcpy(calloc(p->result_cells + 1, sizeof(cell_t)), p->result, p->result_cells * sizeof(cell_t));
    o->compared = cells[0] + draw(2);
    int op = o->kind == COMPARE_AND_SWAP && o->compared != cells[0] ? NO_OP : o->op;
    for (int i = 0; i < o->there.cells; i++) {
        cell_t *cell = &cells[o->there.at[i]];
        if (origin == rank && o->kind != PUT && o->kind != ACCUMULATE) {
            p->expected[o->result.at[i]] = *cell;
        }
        *cell = apply(op, *cell, p->operand[o->operand.at[i]]);
    }
    operations++;
    if (origin == rank) {
        issue(o, p, first_cell);
    } else {
        retire(p);
    }
}

/* Marks the operation's cells as used, unless that conflicts with their use so far. */
static bool claim(const operation_t *o)
{
    int uses[OPERATION_KINDS] = {[PUT] = WRITTEN, [GET] = READ, [COMPARE_AND_SWAP] = SWAPPED};
    int wanted = uses[o->kind] ? uses[o->kind] : UPDATED + o->op;
    unsigned char *cells = &use[o->target][o->offset];
    for (int i = 0; i < o->there.cells; i++) {
        int held = cells[o->there.at[i]];
        bool reads_update = wanted == UPDATED + NO_OP && held >= UPDATED;
        if (held != UNUSED && !reads_update && (held != wanted || held == WRITTEN)) {
            return false;
        }
    }
    for (int i = 0; i < o->there.cells; i++) {
        cells[o->there.at[i]] = cells[o->there.at[i]] ? cells[o->there.at[i]] : wanted;
    }
    return true;
}

/* `common_op` is that of the region where all origins meet, or negative for an operation in the origin's own. */
static operation_t operation_draw(int target, int common_op, bool passive)
{
    operation_t o = {.kind = common_op >= 0 ? ACCUMULATE : (int)draw(OPERATION_KINDS), .target = target};
    bool single = o.kind >= FETCH_AND_OP;
    int cells = single ? 1 : 1 + (int)draw(draw(6) ? 24 : REGION);
    o.by_request = passive && !single && draw(3) == 0;
    if (o.kind == PUT || o.kind == COMPARE_AND_SWAP || o.kind == GET) {
        o.op = o.kind == GET ? NO_OP : REPLACE;
    } else if (common_op >= 0) {
        o.op = common_op;
    } else {
        /* Half are of one operation, so that they meet and their order shows. */
        o.op = draw(2) ? epoch % 2 * REPLACE : (int)draw(o.kind == ACCUMULATE ? NO_OP : NO_OP + 1);
    }
    o.operand = shape_draw(cells, single);
    o.result = shape_draw(cells, single);
    o.there = shape_draw(cells, single);
    int room = REGION - o.there.extent + 1;
    o.offset = (int)draw(room > 8 && draw(2) ? 8 : room);
    return o;
}

/* One origin's operations in an epoch. `targets` has a bit for each rank. */
static void access_targets(int origin, unsigned targets, int common_op, bool passive)
{
    memset(use, UNUSED, sizeof use);
    for (int steps = (int)draw(MAX_STEPS); steps > 0; steps--) {
        int target = (int)draw(size);
        if (!(targets >> target & 1)) {
            continue;
        }
        bool common = draw(5) == 0;
        operation_t o = operation_draw(target, common ? common_op : -1, passive);
        bool is_free = common || claim(&o);
        if (!is_free && passive) {
            flush(origin, target, false);
            is_free = claim(&o);
        }
        if (is_free) {
            perform(&o, origin, ((common ? size : origin) + epoch) % (size + 1));
        }
        shape_free(&o.operand);
        shape_free(&o.result);
        shape_free(&o.there);
        if (o.by_request && draw(2) && origin == rank) {
            MPI_Wait(&pending[pending_count - 1].request, MPI_STATUS_IGNORE);
            retire(&pending[pending_count - 1]);
        }
        if (passive && draw(5) == 0) {
            flush(origin, target, draw(2));
        }
    }
}

static MPI_Group group_of(unsigned members)
{
    int ranks[MAX_RANKS], count = 0;
    for (int i = MAX_RANKS - 1; i >= 0; i--) {
        if (i < size && members >> i & 1) {
            ranks[count++] = i;
        }
    }
    MPI_Group all, group;
    MPI_Win_get_group(win, &all);
    MPI_Group_incl(all, count, ranks, &group);
    MPI_Group_free(&all);
    return group;
}

static void open_epoch(int kind, unsigned targets, unsigned origins, unsigned exclusive)
{
    if (kind == FENCE) {
        MPI_Win_fence(epoch % 2 ? MPI_MODE_NOPRECEDE : 0, win);
    } else if (kind == PSCW) {
        MPI_Group origin_group = group_of(origins), target_group = group_of(targets);
        MPI_Win_post(origin_group, 0, win);
        MPI_Win_start(target_group, 0, win);
        MPI_Group_free(&origin_group);
        MPI_Group_free(&target_group);
    } else if (kind == LOCK_ALL) {
        MPI_Win_lock_all(epoch % 2 ? MPI_MODE_NOCHECK : 0, win);
    }
    for (int target = 0; kind == LOCK && target < size; target++) {
        if (targets >> target & 1) {
            MPI_Win_lock(exclusive >> target & 1 ? MPI_LOCK_EXCLUSIVE : MPI_LOCK_SHARED, target, 0, win);
            /* A lock may be lazy. Only locks that are acquired in one order cannot deadlock. */
            cell_t ignored;
            MPI_Get(&ignored, 1, CELL, target, start[target] + (size + 1) * REGION * step[target], 1, CELL, win);
            MPI_Win_flush(target, win);
        }
    }
}

static void close_epoch(int kind, unsigned targets)
{
    if (kind == FENCE) {
        MPI_Win_fence(epoch % 3 ? MPI_MODE_NOSUCCEED : 0, win);
    } else if (kind == PSCW) {
        MPI_Win_complete(win);
        retire_target(-1);
        for (int done = epoch % 2 ? MPI_Win_wait(win) == MPI_SUCCESS : 0; !done;) {
            MPI_Win_test(win, &done);
        }
    } else if (kind == LOCK_ALL) {
        MPI_Win_unlock_all(win);
    }
    for (int target = 0; kind == LOCK && target < size; target++) {
        if (targets >> target & 1) {
            MPI_Win_unlock(target, win);
            retire_target(target);
        }
    }
    retire_target(-1);
}

static void run_epoch(MPI_Comm comm)
{
    int kind = (int)draw(EPOCH_KINDS), common_op = (int)draw(COMMUTING);
    unsigned targets[MAX_RANKS] = {0}, exclusive[MAX_RANKS] = {0}, origins = 0;
    for (int origin = 0; origin < size; origin++) {
        targets[origin] = draw(1U << size);
        exclusive[origin] = draw(1U << size);
        origins |= (targets[origin] >> rank & 1) << origin;
    }
    open_epoch(kind, targets[rank], origins, exclusive[rank]);
    for (int origin = 0; origin < size; origin++) {
        access_targets(origin, kind == FENCE || kind == LOCK_ALL ? ~0U : targets[origin], common_op, kind >= LOCK);
    }
    close_epoch(kind, targets[rank]);
    if (kind < LOCK) {
        compare("window", memory, model[rank], (size + 1) * REGION);
    }
    MPI_Barrier(comm);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, rank, 0, win);
    compare("window", memory, model[rank], (size + 1) * REGION);
    for (int region = 0; region <= size; region++) {
        int cell = region * REGION + (int)draw(8);
        for (int owner = 0; owner < size; owner++) {
            model[owner][cell] = draw(INT32_MAX);
        }
        memory[cell] = model[rank][cell];
    }
    MPI_Win_unlock(rank, win);
    MPI_Barrier(comm);
}

/* Returns what to free after the window, if anything. */
static void *create_window(int flavor, MPI_Comm comm)
{
    /* One more cell, which only the gets that take a lock read. */
    MPI_Aint bytes = ((size + 1) * REGION + 1) * (MPI_Aint)sizeof(cell_t), first = 0;
    unsigned byte_units = flavor == DYNAMIC ? ~0U : draw(2) * draw(1U << size);
    int unit = byte_units >> rank & 1 ? 1 : (int)sizeof(cell_t);
    cell_t *block = NULL;
    if (flavor == ALLOCATE || flavor == SHARED) {
        (flavor == SHARED ? MPI_Win_allocate_shared : MPI_Win_allocate)(bytes, unit, MPI_INFO_NULL, comm, &memory,
                                                                        &win);
    } else {
        if (flavor == ALLOC_MEM) {
            MPI_Alloc_mem(bytes + 16, MPI_INFO_NULL, &block);
        } else {
            block = malloc(bytes + 16);
        }
        memory = block + rank % 4;
    }
    if (flavor == DYNAMIC) {
        MPI_Win_create_dynamic(MPI_INFO_NULL, comm, &win);
        MPI_Win_attach(win, memory, bytes);
        MPI_Get_address(memory, &first);
    } else if (block) {
        MPI_Win_create(memory, bytes, unit, MPI_INFO_NULL, comm, &win);
    }
    for (int owner = 0; owner < size; owner++) {
        step[owner] = byte_units >> owner & 1 ? sizeof(cell_t) : 1;
        for (int i = 0; i < (size + 1) * REGION; i++) {
            model[owner][i] = draw(INT32_MAX);
        }
    }
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, rank, 0, win);
    memcpy(memory, model[rank], bytes - sizeof(cell_t));
    MPI_Win_unlock(rank, win);
    MPI_Allgather(&first, 1, MPI_AINT, start, 1, MPI_AINT, comm);
    return block;
}

static void run_program(void)
{
    state = seed * 0x9e3779b97f4a7c15U;
    int flavor = (int)draw(FLAVORS), world_rank, world_size;
    MPI_Comm_rank(MPI_COMM_WORLD, &world_rank);
    MPI_Comm_size(MPI_COMM_WORLD, &world_size);
    int key = (world_rank + (int)draw(world_size)) % world_size;
    MPI_Comm comm;
    if (flavor == SHARED) {
        MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, key, MPI_INFO_NULL, &comm);
    } else {
        MPI_Comm_split(MPI_COMM_WORLD, 0, key, &comm);
    }
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &size);
    void *block = create_window(flavor, comm);
    for (epoch = 0; epoch < EPOCHS; epoch++) {
        run_epoch(comm);
    }
    MPI_Win_free(&win);
    if (flavor == ALLOC_MEM) {
        MPI_Free_mem(block);
    } else {
        free(block);
    }
    MPI_Comm_free(&comm);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (argc != 3 || size > MAX_RANKS) {
        fprintf(stderr, "usage: random_rma FIRST_SEED PROGRAMS, on at most %d ranks\n", MAX_RANKS);
        MPI_Abort(MPI_COMM_WORLD, 2);
    }
    int first_seed = atoi(argv[1]), programs = atoi(argv[2]);
    for (seed = first_seed; seed < first_seed + programs; seed++) {
        run_program();
    }
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0) {
        printf("ok %d\n", operations);
    }
    MPI_Finalize();
    return 0;
}
