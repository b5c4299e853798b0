/* The collectives that combine data. On an inter-communicator, each rank that has a result gets every remote operand by
 * a direct message. */
#include "rank/mpi/coll/collective.h"
#include "rank/runtime/heap.h"

#include <stdlib.h>

typedef struct {
    comm_t *comm;
    op_t op;
    items_t operand, result;
} reduction_call_t;

static int check_operand(const void *buffer, int64_t count, type_handle_t datatype, op_handle_t op,
                         reduction_call_t *call)
{
    TRY(items_check(buffer, count, datatype, &call->operand));
    return op_check(op, call->operand.type, OP_FOR_REDUCE, &call->op);
}

/* For a rank that gives `count` items and gets `result_count`. */
static int check_buffers(const void *sendbuf, void *recvbuf, int64_t count, int64_t result_count,
                         type_handle_t datatype, op_handle_t op, reduction_call_t *call)
{
    TRY(check_operand(sendbuf == SIM_IN_PLACE && !call->comm->is_inter ? recvbuf : sendbuf, count, datatype, op, call));
    TRY(items_check(recvbuf, result_count, datatype, &call->result));
    if (sendbuf == recvbuf && call->result.bytes > 0)
        return fail(SIM_ERR_BUFFER, "the two buffers are the same: use MPI_IN_PLACE");
    return SIM_SUCCESS;
}

static collective_t *scheduled(const reduction_call_t *call, command_kind_t kind, int root, int operands)
{
    int64_t bytes = kind == COMMAND_REDUCE_SCATTER ? call->result.bytes : call->operand.bytes;
    collective_t *collective = collective_new(call->comm, kind, root, bytes);
    collective_give(collective, root, call->operand);
    collective_reduce(collective, &call->op, operands, call->result);
    return collective;
}

/* The result is the part of the remote operands' combination that begins `offset` bytes in. */
static collective_t *from_remote_group(const reduction_call_t *call, int64_t offset)
{
    collective_t *collective = collective_new(call->comm, COMMAND_EXCHANGE, 0, 0);
    collective_reduce(collective, &call->op, call->comm->remote->size, call->result);
    collective_take_operands(collective, call->operand.bytes, offset);
    return collective;
}

static collective_t *between_groups(const reduction_call_t *call, int64_t offset)
{
    collective_t *collective = from_remote_group(call, offset);
    for (int rank = 0; rank < call->comm->remote->size; rank++)
        collective_give(collective, call->comm->remote_start + rank, call->operand);
    return collective;
}

static int reduce(const void *sendbuf, void *recvbuf, int64_t count, type_handle_t datatype, op_handle_t op, int root,
                  comm_handle_t handle, form_t form)
{
    reduction_call_t call = {0};
    TRY(comm_get(handle, &call.comm));
    TRY(collective_check_root(call.comm, root, &root));
    if (root == SIM_ROOT) {
        TRY(check_operand(recvbuf, count, datatype, op, &call));
        call.result = call.operand;
        return collective_launch(from_remote_group(&call, 0), form);
    }
    if (!call.comm->is_inter && root == call.comm->rank) {
        TRY(check_buffers(sendbuf, recvbuf, count, count, datatype, op, &call));
        return collective_launch(scheduled(&call, COMMAND_REDUCE, root, call.comm->size), form);
    }
    if (root != SIM_PROC_NULL)
        TRY(check_operand(sendbuf, count, datatype, op, &call));
    if (!call.comm->is_inter)
        return collective_launch(scheduled(&call, COMMAND_REDUCE, root, 0), form);
    collective_t *collective = collective_new(call.comm, COMMAND_EXCHANGE, 0, 0);
    if (root != SIM_PROC_NULL)
        collective_give(collective, root, call.operand);
    return collective_launch(collective, form);
}

/* One round of direct messages. Either peer may be MPI_PROC_NULL. */
static void trade(comm_t *comm, int to, items_t given, int from, items_t taken)
{
    collective_t *collective = collective_new(comm, COMMAND_EXCHANGE, 0, 0);
    if (to != SIM_PROC_NULL)
        collective_give(collective, to, given);
    if (from != SIM_PROC_NULL)
        collective_take(collective, from, taken);
    collective_launch(collective, (form_t){FORM_BLOCKING, HANDLE_NULL, NULL});
}

/* Sends the result so far, and combines it with what comes. `pair` has room for both operands. */
static void trade_and_combine(const reduction_call_t *call, int to, int from, char *pair)
{
    int64_t bytes = call->result.bytes;
    bool is_earlier = from < call->comm->rank;
    items_t theirs;
    items_check(is_earlier ? pair : pair + bytes, bytes, SIM_BYTE, &theirs);
    trade(call->comm, to, call->result, from, theirs);
    if (from == SIM_PROC_NULL)
        return;
    items_pack(&call->result, is_earlier ? pair + bytes : pair);
    op_combine(&call->op, pair, 2, &call->result);
}

/* Recursive doubling, which is how MPICH applies an operation of the program at any size. The engine cannot call that
 * operation, and would have to give every rank every operand. The first ranks pair up to leave a power of two. */
static void allreduce_by_doubling(const reduction_call_t *call)
{
    int rank = call->comm->rank, core = 1;
    while (2 * core <= call->comm->size)
        core *= 2;
    int pairs = call->comm->size - core, place = rank < 2 * pairs ? rank / 2 : rank - pairs;
    int helper = rank < 2 * pairs && rank % 2 == 0 ? rank + 1 : SIM_PROC_NULL;
    int helped = rank < 2 * pairs && rank % 2 == 1 ? rank - 1 : SIM_PROC_NULL;
    char *pair = heap_alloc(2 * call->result.bytes);
    items_copy(&call->operand, &call->result);

    trade_and_combine(call, helper, helped, pair);
    for (int distance = 1; distance < core; distance *= 2) {
        int other = place ^ distance, partner = other < pairs ? 2 * other + 1 : other + pairs;
        if (helper != SIM_PROC_NULL)
            partner = SIM_PROC_NULL;
        trade_and_combine(call, partner, partner, pair);
    }
    trade(call->comm, helped, call->result, helper, call->result);
    free(pair);
}

static int allreduce(const void *sendbuf, void *recvbuf, int64_t count, type_handle_t datatype, op_handle_t op,
                     comm_handle_t handle, form_t form)
{
    reduction_call_t call;
    TRY(comm_get(handle, &call.comm));
    TRY(check_buffers(sendbuf, recvbuf, count, count, datatype, op, &call));
    if (call.op.reduction == REDUCE_USER && form.kind == FORM_BLOCKING && !call.comm->is_inter) {
        allreduce_by_doubling(&call);
        return SIM_SUCCESS;
    }
    return collective_launch(
        call.comm->is_inter ? between_groups(&call, 0) : scheduled(&call, COMMAND_ALLREDUCE, 0, call.comm->size), form);
}

static int scan(command_kind_t kind, const void *sendbuf, void *recvbuf, int64_t count, type_handle_t datatype,
                op_handle_t op, comm_handle_t handle, form_t form)
{
    reduction_call_t call;
    TRY(comm_get_intra(handle, &call.comm));
    int operands = call.comm->rank + (kind == COMMAND_SCAN);
    TRY(check_buffers(sendbuf, recvbuf, count, operands ? count : 0, datatype, op, &call));
    return collective_launch(scheduled(&call, kind, 0, operands), form);
}

/* Sets the items of all ranks, and of those before this one. */
static int add_counts(const comm_t *comm, const spread_t *shares, int64_t *total_p, int64_t *before_p)
{
    if (!shares->varies) {
        if (shares->count < 0 || __builtin_mul_overflow(shares->count, comm->size, total_p))
            return fail(SIM_ERR_COUNT, "the count %ld is out of range", shares->count);
        *before_p = shares->count * comm->rank;
        return SIM_SUCCESS;
    }
    if (!shares->counts.start)
        return fail(SIM_ERR_ARG, "the array of counts is a null pointer");
    for (int rank = 0; rank < comm->size; rank++) {
        int64_t count = number_at(shares->counts, rank);
        if (rank == comm->rank)
            *before_p = *total_p;
        if (count < 0 || __builtin_add_overflow(*total_p, count, total_p))
            return fail(SIM_ERR_COUNT, "the count %ld is out of range", count);
    }
    return SIM_SUCCESS;
}

static int reduce_scatter(const void *sendbuf, void *recvbuf, spread_t shares, op_handle_t op, comm_handle_t handle,
                          form_t form)
{
    reduction_call_t call;
    int64_t total = 0, before = 0;
    TRY(comm_get(handle, &call.comm));
    TRY(add_counts(call.comm, &shares, &total, &before));
    int64_t own = shares.varies ? number_at(shares.counts, call.comm->rank) : shares.count;
    TRY(check_buffers(sendbuf, recvbuf, total, own, shares.type, op, &call));
    if (call.comm->is_inter)
        return collective_launch(between_groups(&call, before * call.result.type->size), form);
    collective_t *collective = scheduled(&call, COMMAND_REDUCE_SCATTER, 0, call.comm->size);
    if (shares.varies)
        collective_list_sizes(collective, shares.counts, call.result.type);
    return collective_launch(collective, form);
}

#define OPERANDS const void *sendbuf, void *recvbuf, int64_t count, type_handle_t datatype, op_handle_t op
#define OPERANDS_OF sendbuf, recvbuf, count, datatype, op

COLLECTIVE(Reduce, Ireduce, , (OPERANDS, int root, comm_handle_t comm), reduce, OPERANDS_OF, root, comm)
COLLECTIVE(Allreduce, Iallreduce, , (OPERANDS, comm_handle_t comm), allreduce, OPERANDS_OF, comm)
COLLECTIVE(Scan, Iscan, , (OPERANDS, comm_handle_t comm), scan, COMMAND_SCAN, OPERANDS_OF, comm)
COLLECTIVE(Exscan, Iexscan, , (OPERANDS, comm_handle_t comm), scan, COMMAND_EXSCAN, OPERANDS_OF, comm)
COLLECTIVE(Reduce_scatter_block, Ireduce_scatter_block, , (OPERANDS, comm_handle_t comm), reduce_scatter, sendbuf,
           recvbuf, EVEN(NULL, count, datatype), op, comm)

#define REDUCE_SCATTER(suffix, count_t) \
    COLLECTIVE(Reduce_scatter, Ireduce_scatter, suffix, \
               (const void *sendbuf, void *recvbuf, const count_t counts[], type_handle_t datatype, op_handle_t op, \
                comm_handle_t comm), \
               reduce_scatter, sendbuf, recvbuf, \
               ((spread_t){.varies = true, .counts = NUMBERS(counts), .type = datatype}), op, comm)

REDUCE_SCATTER(, int)
REDUCE_SCATTER(_c, int64_t)
