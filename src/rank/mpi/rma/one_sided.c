/* Put, get and the accumulates. Each is checked, and queued with its operand packed or lent. The rank runs ahead. */
#include "command/blocks.h"
#include "rank/mpi/core/binding.h"
#include "rank/mpi/core/misuse.h"
#include "rank/mpi/datatype/op.h"
#include "rank/mpi/rma/epoch.h"

#include <string.h>

typedef struct {
    window_t *window;
    command_t command;
    items_t operand, result, target; /* the first two have no type if the operation has none */
} operation_t;

typedef struct {
    request_t request;
    packed_t result;
    int64_t bytes;
    int32_t slot; /* of pending.h, or 0 */
} operation_request_t;

static void deliver_result(request_t *request, const completion_t *completion)
{
    operation_request_t *operation = (operation_request_t *)request;
    packed_deliver(&operation->result, completion->fault ? 0 : operation->bytes);
}

static int query(request_t *request)
{
    pending_settle_request(((operation_request_t *)request)->slot, handle_index(request->handle));
    return request_fault_error(request->fault);
}

static const request_ops_t operation_ops = {.complete = deliver_result, .query = query};

static int prepare(operation_t *operation, command_kind_t kind, int rank, int64_t displacement, int64_t count,
                   type_handle_t type, window_handle_t win)
{
    window_t *window;
    TRY(window_get(win, &window));
    TRY(window_check_rank(window, rank));
    if (displacement < 0 && rank != SIM_PROC_NULL)
        return fail(SIM_ERR_DISP, "the target displacement is negative: %ld", displacement);
    *operation = (operation_t){.window = window, .command = window_command(window, kind)};
    operation->command.peer = rank;
    operation->command.displacement = displacement;
    return items_describe(count, type, &operation->target);
}

static const char *type_name(const datatype_t *type)
{
    return type->basic == HANDLE_NULL ? "several types" : element_name(type->element);
}

#define UNLIKE_TYPES "the %s datatype is made of %s, but the target's of %s"

static bool is_integer(const datatype_t *type)
{
    return type->basic != HANDLE_NULL && type->element <= ELEMENT_UINT64;
}

static int check_same_elements(const items_t *items, const char *role, const items_t *target)
{
    if (!items->bytes || !target->bytes || items->type->element == target->type->element)
        return SIM_SUCCESS;
    if (is_integer(items->type) && is_integer(target->type) &&
        element_size(items->type->element) == element_size(target->type->element))
        return misuse(SIM_ERR_TYPE, UNLIKE_TYPES, role, type_name(items->type), type_name(target->type));
    return fail(SIM_ERR_TYPE, UNLIKE_TYPES, role, type_name(items->type), type_name(target->type));
}

static int set_reduction(operation_t *operation, op_handle_t handle, op_use_t use)
{
    const items_t *target = &operation->target;
    if (target->bytes && target->type->basic == HANDLE_NULL)
        return fail(SIM_ERR_TYPE, "the target datatype is made of more than one predefined type");
    TRY(check_same_elements(&operation->operand, "origin", target));
    TRY(check_same_elements(&operation->result, "result", target));
    if (!target->type->size)
        return SIM_SUCCESS;
    op_t op;
    TRY(op_check(handle, target->type, use, &op));
    operation->command.element = op.element;
    operation->command.reduction = op.reduction;
    return SIM_SUCCESS;
}

/* As in a send and its receive, the data must fit where it goes. */
static int check_sizes(const operation_t *operation)
{
    int64_t target_bytes = operation->target.bytes;
    if (operation->operand.bytes > target_bytes)
        return fail(SIM_ERR_TRUNCATE, "the origin's %ld bytes do not fit in the %ld of the target's count and datatype",
                    operation->operand.bytes, target_bytes);
    if (operation->result.type && operation->result.bytes < target_bytes)
        return fail(SIM_ERR_TRUNCATE, "the target's %ld bytes do not fit in the %ld of the buffer for them",
                    target_bytes, operation->result.bytes);
    if (operation->result.type && operation->operand.type && operation->operand.bytes < target_bytes)
        return fail(SIM_ERR_COUNT, "the origin has %ld bytes to combine with the target's %ld",
                    operation->operand.bytes, target_bytes);
    return SIM_SUCCESS;
}

/* Only the target knows what is attached to a dynamic window, so the engine checks those. */
static int check_range(const operation_t *operation, int64_t low, int64_t high)
{
    const command_t *command = &operation->command;
    if (operation->window->flavor == WINDOW_DYNAMIC)
        return SIM_SUCCESS;
    window_part_t part = window_part(operation->window, command->peer);
    int64_t start, first, end;
    if (__builtin_mul_overflow(command->displacement, part.unit, &start) ||
        __builtin_add_overflow(start, low, &first) || __builtin_add_overflow(start, high, &end))
        return fail(SIM_ERR_RMA_RANGE, "displacement %ld, in units of %ld bytes, is beyond any window",
                    command->displacement, part.unit);
    if (first < 0 || end > part.bytes)
        return fail(SIM_ERR_RMA_RANGE,
                    "bytes %ld to %ld (displacement %ld, unit %ld) are not all in the window of rank %d, which has %ld",
                    first, end - 1, command->displacement, part.unit, command->peer, part.bytes);
    return SIM_SUCCESS;
}

static int check_epoch(const operation_t *operation, bool has_request)
{
    /* MPI_Rget is let into any epoch, as MPICH does, since AMPI's split get is built on it. */
    TRY(epoch_admit_target(operation->window, operation->command.peer));
    if (has_request && operation->command.kind != COMMAND_GET && !epoch_is_passive(operation->window))
        return misuse(SIM_ERR_RMA_SYNC, "it needs MPI_Win_lock or MPI_Win_lock_all, as it has a request");
    return SIM_SUCCESS;
}

static unsigned owed_by(const operation_t *operation)
{
    return outstanding_owed_by(operation->operand.type, operation->result.type);
}

/* Sets where the result lands. A request unpacks its own. Returns what the call that completes the operation must. */
static packed_t expect_result(operation_t *operation, operation_request_t *request)
{
    command_t *command = &operation->command;
    packed_t packed = packed_for(&operation->result);
    command->address = (uintptr_t)packed.data;
    if (!request)
        return packed;
    request->result = packed;
    request->bytes = command->bytes;
    return (packed_t){0};
}

static void note_buffers(const operation_t *operation, const void *compared, operation_request_t *request)
{
    items_t buffers[BUFFER_ROLES] = {[BUFFER_READ] = operation->operand, [BUFFER_WRITTEN] = operation->result};
    if (compared) {
        buffers[BUFFER_COMPARED] = operation->operand;
        buffers[BUFFER_COMPARED].base = (uintptr_t)compared;
    }
    /* A compare-and-swap often has its result replace what it has compared, and that is no store by the program. */
    for (buffer_role_t role = 0; operation->result.type && role < BUFFER_WRITTEN; role++)
        if (buffers[role].base == operation->result.base && buffers[role].type == operation->result.type)
            buffers[role].type = NULL;
    int32_t slot = pending_add(&operation->window->pending, &operation->command, buffers);
    if (request)
        request->slot = slot;
}

/* `compared` is the second operand of a compare-and-swap, or NULL. */
static void post(operation_t *operation, bool is_plain, const void *compared)
{
    command_t *command = &operation->command;
    /* Inside a host a real fetch is done when it returns, and programs pass its result on without a flush. */
    if (operation->operand.base && operation->operand.base == operation->window->last_fetched)
        runtime_catch_up();
    if (operation->result.type)
        operation->window->last_fetched = operation->result.base;
    packed_t operand = operation->operand.type ? packed_from(&operation->operand) : (packed_t){0};
    const void *data = operand.data;
    char both[2 * sizeof(__int128_t)];
    command->data_bytes = operation->operand.bytes;
    if (compared) {
        memcpy(mempcpy(both, data, command->bytes), compared, command->bytes);
        data = both;
        command->data_bytes *= 2;
    }
    bool lends = !operation->result.type && packed_is_worth_lending(&operand, command->data_bytes);
    if (lends) {
        command->address = (uintptr_t)data;
        command->data_bytes = 0;
    }
    size_t step_count = 0;
    const layout_step_t *steps = is_plain ? NULL : items_layout(&operation->target, &step_count);
    command->list_count = (int64_t)step_count * LAYOUT_STEP_WORDS;
    runtime_post(command, (const int64_t *)steps, data);
    /* Inside a host a real library has read the buffer when it returns. */
    if (lends)
        runtime_catch_up();
    packed_release(&operand);
}

/* `request_p` is NULL unless the call is request-based. */
static int start(operation_t *operation, const void *compared, request_handle_t *request_p)
{
    window_t *window = operation->window;
    command_t *command = &operation->command;
    int64_t low = 0, high = 0;
    if (command->peer != SIM_PROC_NULL) {
        TRY(check_epoch(operation, request_p));
        TRY(check_sizes(operation));
        command->bytes = operation->operand.type ? operation->operand.bytes : operation->target.bytes;
    }
    if (command->bytes) {
        items_span(&operation->target, &low, &high);
        TRY(check_range(operation, low, high));
    }
    operation_request_t *request = NULL;
    if (request_p) {
        request = (operation_request_t *)request_new(sizeof *request, &operation_ops, window->object.handle);
        *request_p = request->request.handle;
        if (command->bytes)
            command->request = request_begin(&request->request);
        else
            request_complete_here(&request->request);
    }
    if (!command->bytes)
        return SIM_SUCCESS;

    window->last_type = operation->target.type;
    if (window->access == EPOCH_AFTER_FENCE)
        window->access = EPOCH_FENCE;
    packed_t result = operation->result.type ? expect_result(operation, request) : (packed_t){0};
    command->blocks = blocks_at_origin(operation->operand.blocks, operation->result.blocks);
    command->target_blocks = operation->target.blocks;
    bool is_plain = command->target_blocks == 1 && low == 0;
    if (notes_are_wanted())
        note_buffers(operation, compared, request);
    post(operation, is_plain, compared);
    if (result.copy_of.type)
        staged_add(&window->staged,
                   (staged_result_t){.target = command->peer, .bytes = command->bytes, .packed = result});
    if (!outstanding_add(&window->outstanding, command->peer, owed_by(operation)))
        heap_exhausted();
    return SIM_SUCCESS;
}

static int put(const void *origin, int64_t origin_count, type_handle_t origin_type, int rank, int64_t displacement,
               int64_t count, type_handle_t type, window_handle_t win, request_handle_t *request)
{
    operation_t operation;
    TRY(prepare(&operation, COMMAND_PUT, rank, displacement, count, type, win));
    TRY(items_check(origin, origin_count, origin_type, &operation.operand));
    return start(&operation, NULL, request);
}

static int get(void *origin, int64_t origin_count, type_handle_t origin_type, int rank, int64_t displacement,
               int64_t count, type_handle_t type, window_handle_t win, request_handle_t *request)
{
    operation_t operation;
    TRY(prepare(&operation, COMMAND_GET, rank, displacement, count, type, win));
    TRY(items_check(origin, origin_count, origin_type, &operation.result));
    return start(&operation, NULL, request);
}

static int accumulate(const void *origin, int64_t origin_count, type_handle_t origin_type, int rank,
                      int64_t displacement, int64_t count, type_handle_t type, op_handle_t op, window_handle_t win,
                      request_handle_t *request)
{
    operation_t operation;
    TRY(prepare(&operation, COMMAND_ACCUMULATE, rank, displacement, count, type, win));
    TRY(items_check(origin, origin_count, origin_type, &operation.operand));
    TRY(set_reduction(&operation, op, OP_FOR_ACCUMULATE));
    return start(&operation, NULL, request);
}

static int get_accumulate(const void *origin, int64_t origin_count, type_handle_t origin_type, void *result,
                          int64_t result_count, type_handle_t result_type, int rank, int64_t displacement,
                          int64_t count, type_handle_t type, op_handle_t op, window_handle_t win,
                          request_handle_t *request)
{
    operation_t operation;
    TRY(prepare(&operation, COMMAND_GET_ACCUMULATE, rank, displacement, count, type, win));
    if (op != SIM_NO_OP)
        TRY(items_check(origin, origin_count, origin_type, &operation.operand));
    TRY(items_check(result, result_count, result_type, &operation.result));
    TRY(set_reduction(&operation, op, OP_FOR_FETCH));
    return start(&operation, NULL, request);
}

/* For the two operations on one element. */
static int prepare_single(operation_t *operation, command_kind_t kind, void *result, type_handle_t type, int rank,
                          int64_t displacement, window_handle_t win)
{
    TRY(prepare(operation, kind, rank, displacement, 1, type, win));
    if (!operation->target.type->predefined || !operation->target.bytes)
        return fail(SIM_ERR_TYPE, "the datatype is not a predefined one");
    return items_check(result, 1, type, &operation->result);
}

int impl_Fetch_and_op(const void *origin, void *result, type_handle_t type, int rank, int64_t displacement,
                      op_handle_t op, window_handle_t win)
{
    operation_t operation;
    TRY(prepare_single(&operation, COMMAND_FETCH_AND_OP, result, type, rank, displacement, win));
    if (op != SIM_NO_OP)
        TRY(items_check(origin, 1, type, &operation.operand));
    TRY(set_reduction(&operation, op, OP_FOR_FETCH));
    return start(&operation, NULL, NULL);
}

int impl_Compare_and_swap(const void *origin, const void *compared, void *result, type_handle_t type, int rank,
                          int64_t displacement, window_handle_t win)
{
    operation_t operation;
    TRY(prepare_single(&operation, COMMAND_COMPARE_AND_SWAP, result, type, rank, displacement, win));
    const datatype_t *element_type = operation.target.type;
    if (!(element_type->family & (FAMILY_C_INTEGER | FAMILY_FORTRAN_INTEGER | FAMILY_LOGICAL | FAMILY_BYTE)))
        return fail(SIM_ERR_TYPE, "it compares integers, logicals and bytes, not %s", type_name(element_type));
    if (!compared)
        return fail(SIM_ERR_BUFFER, "compare_addr is a null pointer");
    TRY(items_check(origin, 1, type, &operation.operand));
    operation.command.element = element_type->element;
    operation.command.reduction = REDUCE_REPLACE;
    return start(&operation, compared, NULL);
}

int impl_Put(const void *origin, int64_t origin_count, type_handle_t origin_type, int rank, int64_t displacement,
             int64_t count, type_handle_t type, window_handle_t win)
{
    return put(origin, origin_count, origin_type, rank, displacement, count, type, win, NULL);
}

int impl_Rput(const void *origin, int64_t origin_count, type_handle_t origin_type, int rank, int64_t displacement,
              int64_t count, type_handle_t type, window_handle_t win, request_handle_t *request)
{
    REQUIRE_POINTER(request);
    return put(origin, origin_count, origin_type, rank, displacement, count, type, win, request);
}

int impl_Get(void *origin, int64_t origin_count, type_handle_t origin_type, int rank, int64_t displacement,
             int64_t count, type_handle_t type, window_handle_t win)
{
    return get(origin, origin_count, origin_type, rank, displacement, count, type, win, NULL);
}

int impl_Rget(void *origin, int64_t origin_count, type_handle_t origin_type, int rank, int64_t displacement,
              int64_t count, type_handle_t type, window_handle_t win, request_handle_t *request)
{
    REQUIRE_POINTER(request);
    return get(origin, origin_count, origin_type, rank, displacement, count, type, win, request);
}

int impl_Accumulate(const void *origin, int64_t origin_count, type_handle_t origin_type, int rank, int64_t displacement,
                    int64_t count, type_handle_t type, op_handle_t op, window_handle_t win)
{
    return accumulate(origin, origin_count, origin_type, rank, displacement, count, type, op, win, NULL);
}

int impl_Raccumulate(const void *origin, int64_t origin_count, type_handle_t origin_type, int rank,
                     int64_t displacement, int64_t count, type_handle_t type, op_handle_t op, window_handle_t win,
                     request_handle_t *request)
{
    REQUIRE_POINTER(request);
    return accumulate(origin, origin_count, origin_type, rank, displacement, count, type, op, win, request);
}

int impl_Get_accumulate(const void *origin, int64_t origin_count, type_handle_t origin_type, void *result,
                        int64_t result_count, type_handle_t result_type, int rank, int64_t displacement, int64_t count,
                        type_handle_t type, op_handle_t op, window_handle_t win)
{
    return get_accumulate(origin, origin_count, origin_type, result, result_count, result_type, rank, displacement,
                          count, type, op, win, NULL);
}

int impl_Rget_accumulate(const void *origin, int64_t origin_count, type_handle_t origin_type, void *result,
                         int64_t result_count, type_handle_t result_type, int rank, int64_t displacement, int64_t count,
                         type_handle_t type, op_handle_t op, window_handle_t win, request_handle_t *request)
{
    REQUIRE_POINTER(request);
    return get_accumulate(origin, origin_count, origin_type, result, result_count, result_type, rank, displacement,
                          count, type, op, win, request);
}
