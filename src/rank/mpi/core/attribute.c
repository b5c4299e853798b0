#include "rank/mpi/core/attribute.h"

#include "rank/mpi/core/binding.h"
#include "rank/runtime/heap.h"

#include <stdint.h>
#include <stdlib.h>

typedef struct {
    handle_t handle;
    handle_kind_t kind;
    int references; /* the program's, until it is freed, and one for each attribute */
    bool freed;
    keyval_callbacks_t callbacks;
    void *state;
} keyval_t;

/* An object's attributes are a list, newest first. */
struct attribute {
    attribute_t *next;
    keyval_handle_t key;
    keyval_t *keyval; /* NULL for a predefined one */
    attribute_value_t held;
};

int keyval_create(handle_kind_t kind, function_t *copy, function_t *delete, keyval_handle_t *key, void *state)
{
    REQUIRE_POINTER(key);
    keyval_t *keyval = heap_alloc(sizeof *keyval);
    *key = handle_new(HANDLE_KEYVAL, keyval);
    *keyval = (keyval_t){.handle = *key,
                         .kind = kind,
                         .references = 1,
                         .callbacks = {.copy.function = copy, .delete.function = delete},
                         .state = state};
    return SIM_SUCCESS;
}

keyval_callbacks_t *keyval_callbacks(keyval_handle_t key)
{
    keyval_t *keyval = handle_find(HANDLE_KEYVAL, key);
    return keyval ? &keyval->callbacks : NULL;
}

static int keyval_get(handle_kind_t kind, keyval_handle_t key, keyval_t **keyval_p)
{
    *keyval_p = handle_find(HANDLE_KEYVAL, key);
    if (!*keyval_p)
        return fail(SIM_ERR_KEYVAL, "%#x is not an attribute key that the program has created",
                    abi_handle(HANDLE_KEYVAL, key));
    if ((*keyval_p)->kind != kind)
        return fail(SIM_ERR_KEYVAL, "the attribute key was made for another kind of object");
    return SIM_SUCCESS;
}

static void keyval_release(keyval_t *keyval)
{
    if (keyval && --keyval->references == 0) {
        handle_free(keyval->handle);
        free(keyval);
    }
}

int keyval_free(handle_kind_t kind, keyval_handle_t *key)
{
    keyval_t *keyval;
    REQUIRE_POINTER(key);
    TRY(keyval_get(kind, *key, &keyval));
    *key = HANDLE_NULL;
    /* Libraries free a key in its delete callback, and so once for each of its attributes. */
    if (!keyval->freed) {
        keyval->freed = true;
        keyval_release(keyval);
    }
    return SIM_SUCCESS;
}

/* The link that points at that attribute, or at NULL. */
static attribute_t **find(object_t *object, keyval_handle_t key)
{
    attribute_t **link = &object->attributes;
    while (*link && (*link)->key != key)
        link = &(*link)->next;
    return link;
}

static void add(object_t *object, keyval_handle_t key, keyval_t *keyval, value_form_t form, void *value)
{
    attribute_t attribute = {object->attributes, key, keyval, {form, value}};
    object->attributes = heap_copy(&attribute, sizeof attribute);
    if (keyval)
        keyval->references++;
}

static void drop(object_t *object, keyval_handle_t key)
{
    attribute_t **link = find(object, key), *attribute = *link;
    if (attribute) {
        *link = attribute->next;
        keyval_release(attribute->keyval);
        free(attribute);
    }
}

/* A callback may change the list, so no pointer into it is kept across one. */
static int delete_attribute(object_t *object, keyval_handle_t key)
{
    const attribute_t *attribute = *find(object, key);
    const keyval_t *keyval = attribute ? attribute->keyval : NULL;
    if (keyval && keyval->callbacks.delete.function)
        TRY(abi_delete_attribute(keyval->callbacks.delete, object->handle, key, keyval->state, attribute->held));
    drop(object, key);
    return SIM_SUCCESS;
}

int attributes_delete_all(object_t *object)
{
    while (object->attributes)
        TRY(delete_attribute(object, object->attributes->key));
    return SIM_SUCCESS;
}

void attributes_discard(object_t *object)
{
    while (object->attributes)
        drop(object, object->attributes->key);
}

static int copy_attribute(object_t *original, keyval_handle_t key, object_t *copy)
{
    const attribute_t *attribute = *find(original, key);
    keyval_t *keyval = attribute ? attribute->keyval : NULL;
    if (!keyval || !keyval->callbacks.copy.function)
        return SIM_SUCCESS;
    attribute_value_t held = attribute->held;
    int wanted = 0;
    TRY(abi_copy_attribute(keyval->callbacks.copy, original->handle, key, keyval->state, held, &held.value, &wanted));
    if (wanted)
        add(copy, key, keyval, held.form, held.value);
    return SIM_SUCCESS;
}

int attributes_copy(object_t *original, object_t *copy)
{
    keyval_handle_t *keys = NULL;
    int count = 0, code = SIM_SUCCESS;
    for (const attribute_t *attribute = original->attributes; attribute; attribute = attribute->next) {
        keys = heap_resize(keys, count + 1, sizeof *keys);
        keys[count++] = attribute->key;
    }
    while (count > 0 && code == SIM_SUCCESS)
        code = copy_attribute(original, keys[--count], copy);
    free(keys);
    if (code != SIM_SUCCESS && attributes_delete_all(copy) != SIM_SUCCESS)
        attributes_discard(copy);
    return code;
}

void attributes_describe_window(object_t *window, void *base, int64_t size, int64_t unit, int flavor)
{
    add(window, SIM_WIN_BASE, NULL, VALUE_POINTER, base);
    add(window, SIM_WIN_SIZE, NULL, VALUE_ADDRESS_INTEGER, (void *)size);
    add(window, SIM_WIN_DISP_UNIT, NULL, VALUE_INTEGER, (void *)unit);
    add(window, SIM_WIN_CREATE_FLAVOR, NULL, VALUE_INTEGER, (void *)(intptr_t)abi_constant(flavor));
    add(window, SIM_WIN_MODEL, NULL, VALUE_INTEGER, (void *)(intptr_t)abi_constant(SIM_WIN_UNIFIED));
}

/* The program gets pointers into it. */
struct environment_attributes {
    attribute_t by_key[SIM_APPNUM - SIM_TAG_UB + 1];
};

/* Those that every communicator has, or NULL. */
static attribute_t *environment_attribute(keyval_handle_t key)
{
    intptr_t value;
    switch (key) {
    case SIM_TAG_UB:
        value = MAX_TAG;
        break;
    case SIM_HOST:
        value = abi_constant(SIM_PROC_NULL);
        break;
    case SIM_IO:
        value = abi_constant(SIM_ANY_SOURCE);
        break;
    case SIM_WTIME_IS_GLOBAL:
        value = 1;
        break;
    case SIM_LASTUSEDCODE:
        value = error_last_used();
        break;
    case SIM_APPNUM:
        value = 0;
        break;
    default:
        return NULL;
    }
    attribute_t *attribute = &LIBRARY_PART(environment_attributes)->by_key[key - SIM_TAG_UB];
    attribute->held = (attribute_value_t){VALUE_INTEGER, (void *)value};
    return attribute;
}

int attribute_get(object_t *object, keyval_handle_t key, void *value, int *flag, value_form_t form)
{
    REQUIRE_POINTER(value);
    REQUIRE_POINTER(flag);
    handle_kind_t kind = handle_kind(object->handle);
    attribute_t *attribute;
    if (kind == HANDLE_COMM && key >= SIM_TAG_UB && key <= SIM_APPNUM) {
        attribute = environment_attribute(key);
    } else {
        keyval_t *keyval;
        if (kind != HANDLE_WINDOW || key < SIM_WIN_BASE || key > SIM_WIN_MODEL)
            TRY(keyval_get(kind, key, &keyval));
        attribute = *find(object, key);
    }
    *flag = attribute != NULL;
    if (attribute)
        *(void **)value = form == VALUE_POINTER ? attribute_seen_from_c(&attribute->held) : attribute->held.value;
    return SIM_SUCCESS;
}

int attribute_set(object_t *object, keyval_handle_t key, void *value, value_form_t form)
{
    keyval_t *keyval;
    TRY(keyval_get(handle_kind(object->handle), key, &keyval));
    keyval->references++; /* the old attribute may hold the last one */
    int code = delete_attribute(object, key);
    if (code == SIM_SUCCESS)
        add(object, key, keyval, form, value);
    keyval_release(keyval);
    return code;
}

int attribute_delete(object_t *object, keyval_handle_t key)
{
    keyval_t *keyval;
    TRY(keyval_get(handle_kind(object->handle), key, &keyval));
    return delete_attribute(object, key);
}

ATTRIBUTE_CALLS(Comm, HANDLE_COMM, object_get)
ATTRIBUTE_CALLS(Win, HANDLE_WINDOW, object_get)
