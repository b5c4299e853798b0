/* Reduction operations. */
#ifndef RMASIM_RANK_MPI_DATATYPE_OP_H
#define RMASIM_RANK_MPI_DATATYPE_OP_H

#include "rank/mpi/core/abi.h"
#include "rank/mpi/datatype/items.h"

/* An operation on one datatype. It is a value: a copy outlasts MPI_Op_free, if its closure is retained. */
typedef struct {
    reduction_t reduction; /* REDUCE_USER if the program has a function for it */
    element_t element;
    bool commutative;
    callback_t callback;
} op_t;

typedef enum {
    OP_FOR_REDUCE,     /* neither MPI_REPLACE nor MPI_NO_OP */
    OP_FOR_ACCUMULATE, /* neither a program's own nor MPI_NO_OP */
    OP_FOR_FETCH       /* any predefined one */
} op_use_t;

/* Fails with MPI_ERR_OP if the operation is not valid for that use or that type. */
int op_check(op_handle_t handle, const datatype_t *type, op_use_t use, op_t *op_p);

/* Sets `result` to operand 0 op operand 1 op ... The operands are packed, each of result->bytes, one after another, and
 * do not overlap the result. With no operand it does nothing. */
void op_combine(const op_t *op, const void *operands, int operand_count, const items_t *result);

/* For the bindings of other languages to change. NULL for a handle that the program has not created. */
callback_t *op_callback(op_handle_t handle);

#endif
