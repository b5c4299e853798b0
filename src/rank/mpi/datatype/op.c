#include "rank/mpi/datatype/op.h"

#include "rank/mpi/core/binding.h"
#include "rank/runtime/heap.h"

#include <limits.h>
#include <stdlib.h>

#define CHECK_ORDER(name) _Static_assert(SIM_##name - SIM_MAX == REDUCE_##name, "the handles follow reduction_t");
PREDEFINED_OPS(CHECK_ORDER)

static int get(op_handle_t handle, op_t *op_p)
{
    if (handle >= SIM_MAX && handle <= SIM_NO_OP) {
        *op_p = (op_t){.reduction = handle - SIM_MAX, .commutative = handle < SIM_REPLACE};
        return SIM_SUCCESS;
    }
    const op_t *op = handle_find(HANDLE_OP, handle);
    if (!op)
        return fail(SIM_ERR_OP, "the operation is %s", handle == HANDLE_NULL ? "MPI_OP_NULL" : "invalid or freed");
    *op_p = *op;
    return SIM_SUCCESS;
}

static bool applies(reduction_t reduction, family_t family)
{
    enum { INTEGERS = FAMILY_C_INTEGER | FAMILY_FORTRAN_INTEGER };
    switch (reduction) {
    case REDUCE_MAX:
    case REDUCE_MIN:
        return family & (INTEGERS | FAMILY_REAL);
    case REDUCE_SUM:
    case REDUCE_PROD:
        return family & (INTEGERS | FAMILY_REAL | FAMILY_COMPLEX);
    case REDUCE_LAND:
    case REDUCE_LOR:
        return family & (INTEGERS | FAMILY_LOGICAL);
    case REDUCE_LXOR:
        return family & (INTEGERS | FAMILY_LOGICAL | FAMILY_REAL);
    case REDUCE_BAND:
    case REDUCE_BOR:
    case REDUCE_BXOR:
        return family & (INTEGERS | FAMILY_BYTE);
    case REDUCE_MINLOC:
    case REDUCE_MAXLOC:
        return family & FAMILY_PAIR;
    default:
        return true;
    }
}

int op_check(op_handle_t handle, const datatype_t *type, op_use_t use, op_t *op_p)
{
    TRY(get(handle, op_p));
    reduction_t reduction = op_p->reduction;
    if (reduction == REDUCE_USER && use != OP_FOR_REDUCE)
        return fail(SIM_ERR_OP, "one-sided calls take only predefined operations");
    if ((reduction == REDUCE_REPLACE && use == OP_FOR_REDUCE) || (reduction == REDUCE_NO_OP && use != OP_FOR_FETCH))
        return fail(SIM_ERR_OP, "this call does not take %s", handle == SIM_NO_OP ? "MPI_NO_OP" : "MPI_REPLACE");
    /* MPICH's one-sided calls take a byte for an integer. */
    family_t family = use != OP_FOR_REDUCE && type->family & FAMILY_BYTE ? FAMILY_C_INTEGER : type->family;
    if (type->size > 0 && !applies(reduction, family)) {
        const datatype_t *basic = datatype_named(type->basic);
        return fail(SIM_ERR_OP, "the operation \"%s\" is not defined for %s", reduction_name(reduction),
                    basic ? basic->object.name : "a mix of basic types");
    }
    op_p->element = type->element;
    return SIM_SUCCESS;
}

/* inout = in op inout, where `in` is the base of items like those of `inout`. */
static void call_function(const op_t *op, uintptr_t in, const items_t *inout)
{
    int64_t most = op->callback.is_large ? inout->count : INT_MAX;
    for (int64_t done = 0; done < inout->count; done += most) {
        int64_t count = inout->count - done < most ? inout->count - done : most, offset = done * inout->type->extent;
        abi_reduce(op->callback, (void *)(in + offset), (void *)(inout->base + offset), count,
                   inout->type->object.handle);
    }
}

/* result = operand 0 op (operand 1 op (... op result)), by the program's function, which needs them unpacked. */
static void combine_by_function(const op_t *op, const char *operands, int operand_count, const items_t *result)
{
    /* The margins let the base be aligned, and the function read a whole struct, padding included. */
    enum { MARGIN = 64 };
    int64_t low, high;
    items_span(result, &low, &high);
    char *memory = heap_zeroed(high - low + 3 * MARGIN, 1);
    items_t operand = *result;
    operand.base = ((uintptr_t)memory + 2 * MARGIN - low) / MARGIN * MARGIN;
    for (int i = operand_count - 1; i >= 0; i--) {
        items_unpack(&operand, operands + i * result->bytes, result->bytes);
        call_function(op, operand.base, result);
    }
    free(memory);
}

static void combine_elements(const op_t *op, const char *operands, int operand_count, const items_t *result)
{
    packed_t packed = packed_from(result);
    for (int i = operand_count - 1; i >= 0; i--)
        element_reduce(op->element, op->reduction, operands + i * result->bytes, packed.data,
                       result->bytes / element_size(op->element));
    packed_deliver(&packed, result->bytes);
}

void op_combine(const op_t *op, const void *operands, int operand_count, const items_t *result)
{
    if (operand_count == 0 || result->bytes == 0)
        return;
    items_unpack(result, (const char *)operands + (operand_count - 1) * result->bytes, result->bytes);
    (op->reduction == REDUCE_USER ? combine_by_function : combine_elements)(op, operands, operand_count - 1, result);
}

int impl_Reduce_local(const void *in, void *inout, int64_t count, type_handle_t datatype, op_handle_t handle)
{
    items_t operand, result;
    op_t op;
    TRY(items_check(in, count, datatype, &operand));
    TRY(items_check(inout, count, datatype, &result));
    /* As in MPICH, the operations of one-sided calls are valid too. */
    TRY(op_check(handle, result.type, handle == SIM_REPLACE || handle == SIM_NO_OP ? OP_FOR_FETCH : OP_FOR_REDUCE,
                 &op));
    if (result.bytes == 0)
        return SIM_SUCCESS;
    if (in == inout)
        return fail(SIM_ERR_BUFFER, "the two buffers are the same");
    if (op.reduction == REDUCE_USER) {
        call_function(&op, operand.base, &result);
        return SIM_SUCCESS;
    }
    packed_t packed = packed_from(&operand);
    combine_elements(&op, packed.data, 1, &result);
    packed_release(&packed);
    return SIM_SUCCESS;
}

static int create(op_t op, op_handle_t *handle)
{
    if (!op.callback.function)
        return fail(SIM_ERR_ARG, "the function is a null pointer");
    REQUIRE_POINTER(handle);
    op.reduction = REDUCE_USER;
    *handle = handle_new(HANDLE_OP, heap_copy(&op, sizeof op));
    return SIM_SUCCESS;
}

int impl_Op_create(function_t *function, int commutative, op_handle_t *handle)
{
    return create((op_t){.callback.function = function, .commutative = commutative}, handle);
}

int impl_Op_create_c(function_t *function, int commutative, op_handle_t *handle)
{
    return create((op_t){.callback = {.function = function, .is_large = true}, .commutative = commutative}, handle);
}

int impl_Op_create_x(function_t *function, function_t *destructor, int commutative, void *state, op_handle_t *handle)
{
    TRY(impl_Op_create(function, commutative, handle));
    op_callback(*handle)->closure = closure_new(state, destructor);
    return SIM_SUCCESS;
}

callback_t *op_callback(op_handle_t handle)
{
    op_t *op = handle_find(HANDLE_OP, handle);
    return op ? &op->callback : NULL;
}

int impl_Op_free(op_handle_t *handle)
{
    REQUIRE_POINTER(handle);
    op_t *op = handle_find(HANDLE_OP, *handle);
    if (!op)
        return fail(SIM_ERR_OP, "only an operation that the program has created can be freed");
    closure_release(op->callback.closure);
    free(op);
    handle_free(*handle);
    *handle = HANDLE_NULL;
    return SIM_SUCCESS;
}

int impl_Op_commutative(op_handle_t handle, int *commutative)
{
    op_t op;
    TRY(get(handle, &op));
    REQUIRE_POINTER(commutative);
    *commutative = op.commutative;
    return SIM_SUCCESS;
}
