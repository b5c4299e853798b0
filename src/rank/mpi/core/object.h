/* What communicators, windows and datatypes have in common. It is the first member of each, so that the calls on names,
 * attributes and error handlers need to know nothing more of them. */
#ifndef RMASIM_RANK_MPI_CORE_OBJECT_H
#define RMASIM_RANK_MPI_CORE_OBJECT_H

#include "rank/mpi/core/handle.h"

#include <stdbool.h>

typedef struct attribute attribute_t;
typedef struct errhandler errhandler_t;

/* All but the handle starts as 0. */
typedef struct {
    handle_t handle;
    bool freed; /* by the program: it lives on for pending operations, and object_get refuses it */
    char *name;
    attribute_t *attributes;
    errhandler_t *errhandler;
} object_t;

/* The communicator or window, or NULL if the program has none with that handle. */
static inline object_t *object_find(handle_kind_t kind, handle_t handle)
{
    object_t *object = handle_find(kind, handle);
    return object && !object->freed ? object : NULL;
}

/* Likewise, but fails with the error class of that kind. */
int object_get(handle_kind_t kind, handle_t handle, object_t **object_p);

/* Frees the handle, the name and the error handler, but not the object's own memory. It runs no callback: call
 * attributes_delete_all when the program frees the object. */
void object_destroy(object_t *object);

/* Keeps a copy, cut to MPI_MAX_OBJECT_NAME. */
int object_set_name(object_t *object, const char *name);

int object_get_name(const object_t *object, char *name, int *length);

/* Since MPI 4.1, a null handle has a name too. */
int object_get_null_name(const char *null, char *name, int *length);

#endif
