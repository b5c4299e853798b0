#include "rank/mpi/core/attribute.h"

#include "rank/abi/mpich/languages.h"
#include "rank/mpi/core/errhandler.h"
#include "rank/runtime/heap.h"

#include <stdint.h>
#include <stdlib.h>

typedef struct {
    int handle;
    handle_kind_t kind;
    int references; /* the program's, until it is freed, and one for each attribute */
    bool freed;
    MPI_Copy_function *copy;
    MPI_Delete_function *delete;
    void *state;
    copy_proxy_t *copy_proxy;
    delete_proxy_t *delete_proxy;
} keyval_t;

/* An object's attributes are a list, newest first. */
struct attribute {
    attribute_t *next;
    int key;
    keyval_t *keyval; /* NULL for a predefined one */
    value_form_t form;
    void *value;
};

/* C sees an attribute that Fortran set as a pointer to the integer. Both widths start at the same address. */
_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "integer attributes need a little-endian machine");

static void *seen_from_c(value_form_t form, void **value)
{
    return form == VALUE_POINTER ? *value : value;
}

static int copy_in_c(MPI_Copy_function *function, int handle, int keyval, void *state, value_form_t form, void *value,
                     void **copy, int *flag)
{
    return function(handle, keyval, state, seen_from_c(form, &value), copy, flag);
}

static int delete_in_c(MPI_Delete_function *function, int handle, int keyval, value_form_t form, void *value,
                       void *state)
{
    return function(handle, keyval, seen_from_c(form, &value), state);
}

EXPORT int MPIR_Dup_fn(MPI_Comm oldcomm, int keyval, void *extra_state, void *attribute_val_in, void *attribute_val_out,
                       int *flag)
{
    (void)oldcomm, (void)keyval, (void)extra_state;
    *(void **)attribute_val_out = attribute_val_in;
    *flag = 1;
    return MPI_SUCCESS;
}

static int keyval_create(handle_kind_t kind, MPI_Copy_function *copy, MPI_Delete_function *delete, int *key,
                         void *state)
{
    REQUIRE_POINTER(key);
    keyval_t *keyval = heap_alloc(sizeof *keyval);
    *key = handle_new(HANDLE_KEYVAL, keyval);
    *keyval = (keyval_t){.handle = *key,
                         .kind = kind,
                         .references = 1,
                         .copy = copy,
                         .delete = delete,
                         .state = state,
                         .copy_proxy = copy_in_c,
                         .delete_proxy = delete_in_c};
    return MPI_SUCCESS;
}

void MPII_Keyval_set_proxy(int keyval, copy_proxy_t *copy_proxy, delete_proxy_t *delete_proxy)
{
    keyval_t *found = handle_find(HANDLE_KEYVAL, keyval);
    if (found) {
        found->copy_proxy = copy_proxy;
        found->delete_proxy = delete_proxy;
    }
}

static int keyval_get(handle_kind_t kind, int key, keyval_t **keyval_p)
{
    *keyval_p = handle_find(HANDLE_KEYVAL, key);
    if (!*keyval_p)
        return fail(MPI_ERR_KEYVAL, "%#x is not an attribute key that the program has created", key);
    if ((*keyval_p)->kind != kind)
        return fail(MPI_ERR_KEYVAL, "the attribute key was made for another kind of object");
    return MPI_SUCCESS;
}

static void keyval_release(keyval_t *keyval)
{
    if (keyval && --keyval->references == 0) {
        handle_free(keyval->handle);
        free(keyval);
    }
}

static int keyval_free(handle_kind_t kind, int *key)
{
    keyval_t *keyval;
    REQUIRE_POINTER(key);
    TRY(keyval_get(kind, *key, &keyval));
    *key = MPI_KEYVAL_INVALID;
    /* Libraries free a key in its delete callback, and so once for each of its attributes. */
    if (!keyval->freed) {
        keyval->freed = true;
        keyval_release(keyval);
    }
    return MPI_SUCCESS;
}

/* The link that points at that attribute, or at NULL. */
static attribute_t **find(object_t *object, int key)
{
    attribute_t **link = &object->attributes;
    while (*link && (*link)->key != key)
        link = &(*link)->next;
    return link;
}

static void add(object_t *object, int key, keyval_t *keyval, value_form_t form, void *value)
{
    attribute_t attribute = {object->attributes, key, keyval, form, value};
    object->attributes = heap_copy(&attribute, sizeof attribute);
    if (keyval)
        keyval->references++;
}

static void drop(object_t *object, int key)
{
    attribute_t **link = find(object, key), *attribute = *link;
    if (attribute) {
        *link = attribute->next;
        keyval_release(attribute->keyval);
        free(attribute);
    }
}

/* A callback may change the list, so no pointer into it is kept across one. */
static int delete_attribute(object_t *object, int key)
{
    const attribute_t *attribute = *find(object, key);
    const keyval_t *keyval = attribute ? attribute->keyval : NULL;
    if (keyval && keyval->delete)
        TRY(keyval->delete_proxy(keyval->delete, object->handle, key, attribute->form, attribute->value,
                                 keyval->state));
    drop(object, key);
    return MPI_SUCCESS;
}

int attributes_delete_all(object_t *object)
{
    while (object->attributes)
        TRY(delete_attribute(object, object->attributes->key));
    return MPI_SUCCESS;
}

void attributes_discard(object_t *object)
{
    while (object->attributes)
        drop(object, object->attributes->key);
}

static int copy_attribute(object_t *original, int key, object_t *copy)
{
    const attribute_t *attribute = *find(original, key);
    keyval_t *keyval = attribute ? attribute->keyval : NULL;
    if (!keyval || !keyval->copy)
        return MPI_SUCCESS;
    value_form_t form = attribute->form;
    void *value = attribute->value;
    int wanted = 1;
    if (keyval->copy != MPIR_Dup_fn) {
        wanted = 0;
        TRY(keyval->copy_proxy(keyval->copy, original->handle, key, keyval->state, form, value, &value, &wanted));
    }
    if (wanted)
        add(copy, key, keyval, form, value);
    return MPI_SUCCESS;
}

int attributes_copy(object_t *original, object_t *copy)
{
    int *keys = NULL, count = 0, code = MPI_SUCCESS;
    for (const attribute_t *attribute = original->attributes; attribute; attribute = attribute->next) {
        keys = heap_resize(keys, count + 1, sizeof *keys);
        keys[count++] = attribute->key;
    }
    while (count > 0 && code == MPI_SUCCESS)
        code = copy_attribute(original, keys[--count], copy);
    free(keys);
    if (code != MPI_SUCCESS && attributes_delete_all(copy) != MPI_SUCCESS)
        attributes_discard(copy);
    return code;
}

void attributes_describe_window(object_t *window, void *base, MPI_Aint size, MPI_Aint unit, int flavor)
{
    add(window, MPI_WIN_BASE, NULL, VALUE_POINTER, base);
    add(window, MPI_WIN_SIZE, NULL, VALUE_ADDRESS_INTEGER, (void *)size);
    add(window, MPI_WIN_DISP_UNIT, NULL, VALUE_INTEGER, (void *)unit);
    add(window, MPI_WIN_CREATE_FLAVOR, NULL, VALUE_INTEGER, (void *)(intptr_t)flavor);
    add(window, MPI_WIN_MODEL, NULL, VALUE_INTEGER, (void *)MPI_WIN_UNIFIED);
}

/* Those that every communicator has, or NULL. */
static attribute_t *environment_attribute(int key)
{
    static attribute_t attributes[(MPI_APPNUM - MPI_TAG_UB) / 2 + 1];
    intptr_t value;
    switch (key) {
    case MPI_TAG_UB:
        value = MAX_TAG;
        break;
    case MPI_HOST:
        value = MPI_PROC_NULL;
        break;
    case MPI_IO:
        value = MPI_ANY_SOURCE;
        break;
    case MPI_WTIME_IS_GLOBAL:
        value = 1;
        break;
    case MPI_LASTUSEDCODE:
        value = error_last_used();
        break;
    case MPI_APPNUM:
        value = 0;
        break;
    default:
        return NULL;
    }
    attribute_t *attribute = &attributes[(key - MPI_TAG_UB) / 2];
    *attribute = (attribute_t){.form = VALUE_INTEGER, .value = (void *)value};
    return attribute;
}

/* Fortran's predefined keys are those of C, which are odd, plus 1. */
static int get(handle_kind_t kind, int handle, int key, void *value, int *flag, value_form_t form)
{
    object_t *object;
    TRY(object_get(kind, handle, &object));
    REQUIRE_POINTER(value);
    REQUIRE_POINTER(flag);
    attribute_t *attribute;
    if (kind == HANDLE_COMM && key >= MPI_TAG_UB && key <= MPI_APPNUM + 1) {
        attribute = environment_attribute((key - 1) | 1);
    } else if (kind == HANDLE_WINDOW && key >= MPI_WIN_BASE && key <= MPI_WIN_MODEL + 1) {
        attribute = *find(object, (key - 1) | 1);
        if (key % 2 == 0)
            form = VALUE_ADDRESS_INTEGER;
    } else {
        keyval_t *keyval;
        TRY(keyval_get(kind, key, &keyval));
        attribute = *find(object, key);
    }
    *flag = attribute != NULL;
    if (attribute)
        *(void **)value = form == VALUE_POINTER ? seen_from_c(attribute->form, &attribute->value) : attribute->value;
    return MPI_SUCCESS;
}

static int set(handle_kind_t kind, int handle, int key, void *value, value_form_t form)
{
    object_t *object;
    keyval_t *keyval;
    TRY(object_get(kind, handle, &object));
    TRY(keyval_get(kind, key, &keyval));
    keyval->references++; /* the old attribute may hold the last one */
    int code = delete_attribute(object, key);
    if (code == MPI_SUCCESS)
        add(object, key, keyval, form, value);
    keyval_release(keyval);
    return code;
}

static int unset(handle_kind_t kind, int handle, int key)
{
    object_t *object;
    keyval_t *keyval;
    TRY(object_get(kind, handle, &object));
    TRY(keyval_get(kind, key, &keyval));
    return delete_attribute(object, key);
}

/* For the entry points of other languages, which have no generated binding to raise their errors. */
static int raise_if_failed(call_t call, handle_kind_t kind, int handle, int code)
{
    if (code == MPI_SUCCESS)
        return code;
    return errhandler_raise(call, kind == HANDLE_WINDOW ? kind : HANDLE_COMM, handle, code, NULL);
}

/* The handles and callbacks of the three kinds have the same C types. */
#define ATTRIBUTE_CALLS(Kind, kind) \
    int impl_##Kind##_create_keyval(MPI_Copy_function *copy, MPI_Delete_function *delete, int *key, void *state) \
    { \
        return keyval_create(kind, copy, delete, key, state); \
    } \
    int impl_##Kind##_free_keyval(int *key) \
    { \
        return keyval_free(kind, key); \
    } \
    int impl_##Kind##_get_attr(int handle, int key, void *value, int *flag) \
    { \
        return get(kind, handle, key, value, flag, VALUE_POINTER); \
    } \
    int impl_##Kind##_set_attr(int handle, int key, void *value) \
    { \
        return set(kind, handle, key, value, VALUE_POINTER); \
    } \
    int impl_##Kind##_delete_attr(int handle, int key) \
    { \
        return unset(kind, handle, key); \
    } \
    int MPII_##Kind##_get_attr(int handle, int key, void *value, int *flag, value_form_t form) \
    { \
        return raise_if_failed(CALL_##Kind##_get_attr, kind, handle, get(kind, handle, key, value, flag, form)); \
    } \
    int MPII_##Kind##_set_attr(int handle, int key, void *value, value_form_t form) \
    { \
        return raise_if_failed(CALL_##Kind##_set_attr, kind, handle, set(kind, handle, key, value, form)); \
    }

ATTRIBUTE_CALLS(Comm, HANDLE_COMM)
ATTRIBUTE_CALLS(Type, HANDLE_DATATYPE)
ATTRIBUTE_CALLS(Win, HANDLE_WINDOW)
