/* What the library needs of the ABI that it is linked with: see rank/abi/shim.h. It is for the values that reach the
 * program by another way than a call's arguments, such as messages, attributes and callbacks. */
#ifndef RMASIM_RANK_MPI_CORE_ABI_H
#define RMASIM_RANK_MPI_CORE_ABI_H

#include "rank/mpi/core/api.h"

/* The program's MPI_MAX_ constants, and their like. */
typedef struct {
    int object_name, processor_name, error_string, info_key, info_value;
    int bsend_overhead;
    int last_error_class, last_error_code;
} abi_limits_t;

extern const abi_limits_t abi_limits;

/* For MPI_Init. */
void abi_open(void);

/* The program's value of a SIM_ constant. Any other number stays as it is. */
int abi_constant(int number);

/* The program's value of a handle, for a message. */
unsigned abi_handle(handle_kind_t kind, handle_t handle);

/* A function of the program, and how the bindings of its language want it called. */
typedef struct {
    function_t *function;
    function_t *proxy; /* of the bindings, which calls it for us */
    bool is_fortran;   /* a subroutine with no proxy */
    bool is_large;     /* it takes an MPI_Count */
} callback_t;

/* How a language gives or wants an attribute. */
typedef enum { VALUE_INTEGER, VALUE_ADDRESS_INTEGER, VALUE_POINTER } value_form_t;

typedef struct {
    value_form_t form;
    void *value;
} attribute_value_t;

/* C sees an attribute that Fortran set as a pointer to the integer. Both widths start at the same address. */
_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "integer attributes need a little-endian machine");

static inline void *attribute_seen_from_c(attribute_value_t *attribute)
{
    return attribute->form == VALUE_POINTER ? attribute->value : &attribute->value;
}

/* These call the function, which is not NULL, and return its error code. */
int abi_copy_attribute(callback_t copy, handle_t object, keyval_handle_t key, void *state, attribute_value_t attribute,
                       void **copy_p, int *wanted_p);
int abi_delete_attribute(callback_t delete, handle_t object, keyval_handle_t key, void *state,
                         attribute_value_t attribute);
int abi_query_request(callback_t query, void *state, status_t *status);
int abi_cancel_request(callback_t cancel, void *state, bool is_complete);
int abi_free_request(callback_t release, void *state);

/* `kind` is what the handler was made for. Returns the code that the failed call is to return. */
int abi_handle_error(callback_t handler, handle_kind_t kind, handle_t object, int code);

/* The count fits an int, unless the function is_large. */
void abi_reduce(callback_t operation, void *in, void *inout, int64_t count, type_handle_t type);

#endif
