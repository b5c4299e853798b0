/* Values that programs cache on communicators, windows and datatypes. */
#ifndef RMASIM_RANK_MPI_CORE_ATTRIBUTE_H
#define RMASIM_RANK_MPI_CORE_ATTRIBUTE_H

#include "rank/mpi/core/error.h"
#include "rank/mpi/core/object.h"

/* The value of MPI_TAG_UB. */
enum { MAX_TAG = (1 << 28) - 1 };

/* For a duplicate: runs the copy callbacks. If one fails, `copy` is left with no attribute. */
int attributes_copy(object_t *original, object_t *copy);

/* Runs the delete callbacks, newest attribute first. If one fails, it and the older ones stay. */
int attributes_delete_all(object_t *object);

/* Drops those that are left, with no callback. */
void attributes_discard(object_t *object);

/* Gives a new window MPI_WIN_BASE and the other four predefined attributes. `flavor` is an MPI_WIN_FLAVOR_. */
void attributes_describe_window(object_t *window, void *base, int64_t size, int64_t unit, int flavor);

int keyval_create(handle_kind_t kind, function_t *copy, function_t *delete, keyval_handle_t *key, void *state);
int keyval_free(handle_kind_t kind, keyval_handle_t *key);

typedef struct {
    callback_t copy, delete;
} keyval_callbacks_t;

/* For the bindings of other languages to change. NULL for a handle that the program has not created. */
keyval_callbacks_t *keyval_callbacks(keyval_handle_t key);

int attribute_get(object_t *object, keyval_handle_t key, void *value, int *flag, value_form_t form);
int attribute_set(object_t *object, keyval_handle_t key, void *value, value_form_t form);
int attribute_delete(object_t *object, keyval_handle_t key);

/* Defines the five calls on the attributes of one kind of object. `get` is like object_get. */
#define ATTRIBUTE_CALLS(Kind, kind, get) \
    int impl_##Kind##_create_keyval(function_t *copy, function_t *delete, keyval_handle_t *key, void *state) \
    { \
        return keyval_create(kind, copy, delete, key, state); \
    } \
    int impl_##Kind##_free_keyval(keyval_handle_t *key) \
    { \
        return keyval_free(kind, key); \
    } \
    int impl_##Kind##_get_attr(handle_t handle, keyval_handle_t key, void *value, int *flag) \
    { \
        object_t *object; \
        TRY(get(kind, handle, &object)); \
        return attribute_get(object, key, value, flag, VALUE_POINTER); \
    } \
    int impl_##Kind##_set_attr(handle_t handle, keyval_handle_t key, void *value) \
    { \
        object_t *object; \
        TRY(get(kind, handle, &object)); \
        return attribute_set(object, key, value, VALUE_POINTER); \
    } \
    int impl_##Kind##_delete_attr(handle_t handle, keyval_handle_t key) \
    { \
        object_t *object; \
        TRY(get(kind, handle, &object)); \
        return attribute_delete(object, key); \
    }

#endif
