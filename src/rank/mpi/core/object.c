#include "rank/mpi/core/object.h"

#include "rank/mpi/core/attribute.h"
#include "rank/mpi/core/binding.h"
#include "rank/mpi/core/errhandler.h"
#include "rank/mpi/datatype/datatype.h"
#include "rank/runtime/heap.h"

#include <stdio.h>
#include <stdlib.h>

int object_get(handle_kind_t kind, int handle, object_t **object_p)
{
    if (kind == HANDLE_DATATYPE) {
        datatype_t *type;
        TRY(datatype_get(handle, &type));
        *object_p = &type->object;
        return MPI_SUCCESS;
    }
    object_t *object = handle_find(kind, handle);
    if (object && !object->freed) {
        *object_p = object;
        return MPI_SUCCESS;
    }
    if (kind == HANDLE_WINDOW)
        return fail(MPI_ERR_WIN, "the window is %s", handle == MPI_WIN_NULL ? "MPI_WIN_NULL" : "invalid or freed");
    return fail(MPI_ERR_COMM, "the communicator is %s", handle == MPI_COMM_NULL ? "MPI_COMM_NULL" : "invalid or freed");
}

void object_destroy(object_t *object)
{
    handle_free(object->handle);
    free(object->name);
    attributes_discard(object);
    errhandler_release(object->errhandler);
}

int object_set_name(object_t *object, const char *name)
{
    REQUIRE_POINTER(name);
    char cut[MPI_MAX_OBJECT_NAME];
    snprintf(cut, sizeof cut, "%s", name);
    free(object->name);
    object->name = heap_string(cut);
    return MPI_SUCCESS;
}

static int set_name(handle_kind_t kind, int handle, const char *name)
{
    object_t *object;
    TRY(object_get(kind, handle, &object));
    return object_set_name(object, name);
}

static int get_name(handle_kind_t kind, int handle, char *name, int *length)
{
    object_t *object;
    TRY(object_get(kind, handle, &object));
    REQUIRE_POINTER(name);
    REQUIRE_POINTER(length);
    *length = snprintf(name, MPI_MAX_OBJECT_NAME, "%s", object->name ? object->name : "");
    return MPI_SUCCESS;
}

int impl_Comm_set_name(MPI_Comm comm, const char *name)
{
    return set_name(HANDLE_COMM, comm, name);
}

int impl_Type_set_name(MPI_Datatype datatype, const char *name)
{
    return set_name(HANDLE_DATATYPE, datatype, name);
}

int impl_Comm_get_name(MPI_Comm comm, char *name, int *length)
{
    return get_name(HANDLE_COMM, comm, name, length);
}

int impl_Type_get_name(MPI_Datatype datatype, char *name, int *length)
{
    return get_name(HANDLE_DATATYPE, datatype, name, length);
}

int impl_Win_get_name(MPI_Win win, char *name, int *length)
{
    return get_name(HANDLE_WINDOW, win, name, length);
}
