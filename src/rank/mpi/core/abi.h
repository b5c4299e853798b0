/* What the library needs of the ABI that the program calls it by: see rank/abi/shim.h. It is for the values that reach
 * the program by another way than a call's arguments, such as messages, attributes and callbacks. */
#ifndef RMASIM_RANK_MPI_CORE_ABI_H
#define RMASIM_RANK_MPI_CORE_ABI_H

#include "rank/mpi/core/library.h"

/* The program's MPI_MAX_ constants, and their like. */
typedef struct {
    int object_name, processor_name, error_string, info_key, info_value;
    int bsend_overhead;
    int last_error_class, last_error_code;
    const void *automatic_buffer;
} abi_limits_t;

#define abi_limits (library->abi->limits)

/* For MPI_Init. */
void abi_open(void);

/* The program's value of a SIM_ constant. Any other number stays as it is. */
int abi_constant(int number);

/* The program's value of a handle, for a message. */
unsigned abi_handle(handle_kind_t kind, handle_t handle);

/* The state that MPICH's MPIX_ calls give a function of the program. These functions ignore NULL. */
typedef struct {
    void *state;
    void (*destructor)(void *state); /* or NULL. It runs when the last reference goes */
    int references;
} closure_t;

closure_t *closure_new(void *state, function_t *destructor);
void closure_retain(closure_t *closure);
void closure_release(closure_t *closure);

/* A function of the program, and how the bindings of its language want it called. */
typedef struct {
    function_t *function;
    function_t *proxy;  /* of the bindings, which calls it for us */
    closure_t *closure; /* or NULL */
    bool is_fortran;    /* a subroutine with no proxy */
    bool is_large;      /* it takes an MPI_Count, or an attribute as wide as an address */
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

/* `kind` is what the handler was made for. Returns the code that the failed call is to return. With no function,
 * it is MPI::ERRORS_THROW_EXCEPTIONS. */
int abi_handle_error(callback_t handler, handle_kind_t kind, handle_t object, int code);

/* The count fits an int, unless the function is_large. */
void abi_reduce(callback_t operation, void *in, void *inout, int64_t count, type_handle_t type);

typedef char call_name_t[48];

/* A shim has the functions above too, and gives them to the library in this. */
typedef struct abi {
    const char *name;
    const char *profile; /* that suits it, or NULL if any may */
    abi_limits_t limits;
    const call_name_t *refused; /* its functions that have no implementation, up to an empty name */
    __typeof__(abi_open) *open;
    __typeof__(abi_constant) *constant;
    __typeof__(abi_handle) *handle;
    __typeof__(abi_copy_attribute) *copy_attribute;
    __typeof__(abi_delete_attribute) *delete_attribute;
    __typeof__(abi_query_request) *query_request;
    __typeof__(abi_cancel_request) *cancel_request;
    __typeof__(abi_free_request) *free_request;
    __typeof__(abi_handle_error) *handle_error;
    __typeof__(abi_reduce) *reduce;
} abi_t;

#endif
