#include "rank/mpi/core/object.h"

#include "rank/mpi/core/attribute.h"
#include "rank/mpi/core/binding.h"
#include "rank/mpi/core/errhandler.h"
#include "rank/runtime/heap.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int object_get(handle_kind_t kind, handle_t handle, object_t **object_p)
{
    *object_p = object_find(kind, handle);
    if (*object_p)
        return SIM_SUCCESS;
    if (kind == HANDLE_WINDOW)
        return fail(SIM_ERR_WIN, "the window is %s", handle == HANDLE_NULL ? "MPI_WIN_NULL" : "invalid or freed");
    if (kind == HANDLE_FILE)
        return fail(SIM_ERR_FILE, "the file is %s", handle == HANDLE_NULL ? "MPI_FILE_NULL" : "invalid or closed");
    if (kind == HANDLE_SESSION)
        return fail(SIM_ERR_SESSION, "the session is %s",
                    handle == HANDLE_NULL ? "MPI_SESSION_NULL" : "invalid or finalized");
    if (handle_origin(handle) == HANDLE_PREDEFINED)
        return fail(SIM_ERR_COMM, "MPI_COMM_WORLD and MPI_COMM_SELF exist only from MPI_Init to MPI_Finalize");
    return fail(SIM_ERR_COMM, "the communicator is %s", handle == HANDLE_NULL ? "MPI_COMM_NULL" : "invalid or freed");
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
    size_t length = strnlen(name, abi_limits.object_name - 1);
    char *cut = heap_zeroed(length + 1, 1);
    memcpy(cut, name, length);
    free(object->name);
    object->name = cut;
    return SIM_SUCCESS;
}

int object_get_name(const object_t *object, char *name, int *length)
{
    REQUIRE_POINTER(name);
    REQUIRE_POINTER(length);
    *length = snprintf(name, abi_limits.object_name, "%s", object->name ? object->name : "");
    return SIM_SUCCESS;
}

int object_get_null_name(const char *null, char *name, int *length)
{
    return object_get_name(&(object_t){.name = (char *)null}, name, length);
}

int impl_Comm_set_name(comm_handle_t comm, const char *name)
{
    object_t *object;
    TRY(object_get(HANDLE_COMM, comm, &object));
    return object_set_name(object, name);
}

int impl_Comm_get_name(comm_handle_t comm, char *name, int *length)
{
    object_t *object;
    if (comm == HANDLE_NULL)
        return object_get_null_name("MPI_COMM_NULL", name, length);
    TRY(object_get(HANDLE_COMM, comm, &object));
    return object_get_name(object, name, length);
}

int impl_Win_get_name(window_handle_t win, char *name, int *length)
{
    object_t *object;
    if (win == HANDLE_NULL)
        return object_get_null_name("MPI_WIN_NULL", name, length);
    TRY(object_get(HANDLE_WINDOW, win, &object));
    return object_get_name(object, name, length);
}
