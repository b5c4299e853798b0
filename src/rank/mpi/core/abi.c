#include "rank/mpi/core/abi.h"

#include "rank/runtime/heap.h"

#include <stdlib.h>

void abi_open(void)
{
    library->abi->open();
}

int abi_constant(int number)
{
    /* Memory may run out before the first call. */
    return library->abi ? library->abi->constant(number) : EXIT_FAILURE;
}

unsigned abi_handle(handle_kind_t kind, handle_t handle)
{
    return library->abi->handle(kind, handle);
}

int abi_copy_attribute(callback_t copy, handle_t object, keyval_handle_t key, void *state, attribute_value_t attribute,
                       void **copy_p, int *wanted_p)
{
    RUNTIME_PAUSE;
    return library->abi->copy_attribute(copy, object, key, state, attribute, copy_p, wanted_p);
}

int abi_delete_attribute(callback_t delete, handle_t object, keyval_handle_t key, void *state,
                         attribute_value_t attribute)
{
    RUNTIME_PAUSE;
    return library->abi->delete_attribute(delete, object, key, state, attribute);
}

int abi_query_request(callback_t query, void *state, status_t *status)
{
    RUNTIME_PAUSE;
    return library->abi->query_request(query, state, status);
}

int abi_cancel_request(callback_t cancel, void *state, bool is_complete)
{
    RUNTIME_PAUSE;
    return library->abi->cancel_request(cancel, state, is_complete);
}

int abi_free_request(callback_t release, void *state)
{
    RUNTIME_PAUSE;
    return library->abi->free_request(release, state);
}

int abi_handle_error(callback_t handler, handle_kind_t kind, handle_t object, int code)
{
    RUNTIME_PAUSE;
    return library->abi->handle_error(handler, kind, object, code);
}

void abi_reduce(callback_t operation, void *in, void *inout, int64_t count, type_handle_t type)
{
    RUNTIME_PAUSE;
    library->abi->reduce(operation, in, inout, count, type);
}

closure_t *closure_new(void *state, function_t *destructor)
{
    return heap_copy(&(closure_t){state, (void (*)(void *))destructor, 1}, sizeof(closure_t));
}

void closure_retain(closure_t *closure)
{
    if (closure)
        closure->references++;
}

void closure_release(closure_t *closure)
{
    if (!closure || --closure->references > 0)
        return;
    if (closure->destructor)
        closure->destructor(closure->state);
    free(closure);
}
