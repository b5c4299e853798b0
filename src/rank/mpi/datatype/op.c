#include "rank/mpi/datatype/op.h"

#include "rank/abi/mpich/languages.h"
#include "rank/runtime/heap.h"

#include <limits.h>
#include <stdlib.h>

_Static_assert(MPI_NO_OP - MPI_MAX == REDUCE_NO_OP && MPI_MINLOC - MPI_MAX == REDUCE_MINLOC,
               "the reductions are in the order of MPICH's handles");

static int get(MPI_Op handle, op_t *op_p)
{
    if (handle >= MPI_MAX && handle <= MPI_NO_OP) {
        *op_p = (op_t){.reduction = handle - MPI_MAX, .commutative = handle < MPI_REPLACE};
        return MPI_SUCCESS;
    }
    const op_t *op = handle_find(HANDLE_OP, handle);
    if (!op)
        return fail(MPI_ERR_OP, "the operation is %s", handle == MPI_OP_NULL ? "MPI_OP_NULL" : "invalid or freed");
    *op_p = *op;
    return MPI_SUCCESS;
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

int op_check(MPI_Op handle, const datatype_t *type, op_use_t use, op_t *op_p)
{
    TRY(get(handle, op_p));
    reduction_t reduction = op_p->reduction;
    if (reduction == REDUCE_USER && use != OP_FOR_REDUCE)
        return fail(MPI_ERR_OP, "one-sided calls take only predefined operations");
    if ((reduction == REDUCE_REPLACE && use == OP_FOR_REDUCE) || (reduction == REDUCE_NO_OP && use != OP_FOR_FETCH))
        return fail(MPI_ERR_OP, "this call does not take %s", handle == MPI_NO_OP ? "MPI_NO_OP" : "MPI_REPLACE");
    if (type->size > 0 && !applies(reduction, type->family)) {
        const datatype_t *basic = datatype_named(type->basic);
        return fail(MPI_ERR_OP, "the operation \"%s\" is not defined for %s", reduction_name(reduction),
                    basic ? basic->object.name : "a mix of basic types");
    }
    op_p->element = type->element;
    return MPI_SUCCESS;
}

/* inout = in op inout, where `in` is the base of items like those of `inout`. */
static void call_function(const op_t *op, uintptr_t in, const items_t *inout)
{
    MPI_Datatype datatype = inout->type->object.handle;
    if (op->large_function) {
        op->large_function((void *)in, (void *)inout->base, &(MPI_Count){inout->count}, &datatype);
        return;
    }
    for (int64_t done = 0; done < inout->count; done += INT_MAX) {
        int count = inout->count - done < INT_MAX ? inout->count - done : INT_MAX;
        int64_t offset = done * inout->type->extent;
        void *from = (void *)(in + offset), *to = (void *)(inout->base + offset);
        if (op->proxy)
            op->proxy(from, to, count, datatype, op->function);
        else
            op->function(from, to, &count, &datatype);
    }
}

/* result = operand 0 op (operand 1 op (... op result)), by the program's function, which needs them unpacked. */
static void fold_by_function(const op_t *op, const char *operands, int operand_count, const items_t *result)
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

static void fold_elements(const op_t *op, const char *operands, int operand_count, const items_t *result)
{
    packed_t packed = packed_from(result);
    for (int i = operand_count - 1; i >= 0; i--)
        element_reduce(op->element, op->reduction, operands + i * result->bytes, packed.data,
                       result->bytes / element_size(op->element));
    packed_deliver(&packed, result->bytes);
}

void op_fold(const op_t *op, const void *operands, int operand_count, const items_t *result)
{
    if (operand_count == 0 || result->bytes == 0)
        return;
    items_unpack(result, (const char *)operands + (operand_count - 1) * result->bytes, result->bytes);
    (op->reduction == REDUCE_USER ? fold_by_function : fold_elements)(op, operands, operand_count - 1, result);
}

int impl_Reduce_local(const void *in, void *inout, MPI_Count count, MPI_Datatype datatype, MPI_Op handle)
{
    items_t operand, result;
    op_t op;
    TRY(items_check(in, count, datatype, &operand));
    TRY(items_check(inout, count, datatype, &result));
    /* As in MPICH, the operations of one-sided calls are valid too. */
    TRY(op_check(handle, result.type, handle == MPI_REPLACE || handle == MPI_NO_OP ? OP_FOR_FETCH : OP_FOR_REDUCE,
                 &op));
    if (result.bytes == 0)
        return MPI_SUCCESS;
    if (in == inout)
        return fail(MPI_ERR_BUFFER, "the two buffers are the same");
    if (op.reduction == REDUCE_USER) {
        call_function(&op, operand.base, &result);
        return MPI_SUCCESS;
    }
    packed_t packed = packed_from(&operand);
    fold_elements(&op, packed.data, 1, &result);
    packed_release(&packed);
    return MPI_SUCCESS;
}

static int create(op_t op, MPI_Op *handle)
{
    if (!op.function && !op.large_function)
        return fail(MPI_ERR_ARG, "the function is a null pointer");
    REQUIRE_POINTER(handle);
    op.reduction = REDUCE_USER;
    *handle = handle_new(HANDLE_OP, heap_copy(&op, sizeof op));
    return MPI_SUCCESS;
}

int impl_Op_create(MPI_User_function *function, int commutative, MPI_Op *handle)
{
    return create((op_t){.function = function, .commutative = commutative}, handle);
}

int impl_Op_create_c(MPI_User_function_c *function, int commutative, MPI_Op *handle)
{
    return create((op_t){.large_function = function, .commutative = commutative}, handle);
}

void MPII_Op_set_cxx(MPI_Op handle, void (*proxy)(void))
{
    op_t *op = handle_find(HANDLE_OP, handle);
    if (op)
        op->proxy = (op_proxy_t)proxy;
}

int impl_Op_free(MPI_Op *handle)
{
    REQUIRE_POINTER(handle);
    op_t *op = handle_find(HANDLE_OP, *handle);
    if (!op)
        return fail(MPI_ERR_OP, "only an operation that the program has created can be freed");
    free(op);
    handle_free(*handle);
    *handle = MPI_OP_NULL;
    return MPI_SUCCESS;
}

int impl_Op_commutative(MPI_Op handle, int *commutative)
{
    op_t op;
    TRY(get(handle, &op));
    REQUIRE_POINTER(commutative);
    *commutative = op.commutative;
    return MPI_SUCCESS;
}
