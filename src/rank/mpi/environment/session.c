/* Sessions, with the two process sets that the standard requires. */
#include "rank/mpi/comm/group.h"
#include "rank/mpi/core/binding.h"
#include "rank/mpi/core/errhandler.h"
#include "rank/mpi/core/info.h"
#include "rank/mpi/environment/lifetime.h"
#include "rank/mpi/p2p/send_buffer.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define THREAD_LEVEL_KEY "thread_level"
#define LEVEL_NAME(name) "MPI_" #name,

static const char level_names[][24] = {THREAD_LEVEL_CONSTANTS(LEVEL_NAME)};

enum { PSET_WORLD, PSET_SELF, PSET_COUNT };
static const char pset_names[PSET_COUNT][16] = {"mpi://WORLD", "mpi://SELF"};

typedef struct {
    object_t object;
    int thread_level;
} session_t;

static int get(session_handle_t handle, session_t **session_p)
{
    return object_get(HANDLE_SESSION, handle, (object_t **)session_p);
}

static int read_thread_level(info_handle_t info, int *level_p)
{
    TRY(info_check(info));
    const char *wanted = info_value(info, THREAD_LEVEL_KEY);
    for (*level_p = SIM_THREAD_MULTIPLE; *level_p >= SIM_THREAD_SINGLE; --*level_p)
        if (!wanted || strcmp(wanted, level_names[*level_p - SIM_THREAD_SINGLE]) == 0)
            return SIM_SUCCESS;
    return fail(SIM_ERR_ARG, "\"%s\" is not a thread level", wanted);
}

static void destroy(session_t *session)
{
    object_destroy(&session->object);
    free(session);
}

static int open_session(session_t *session, info_handle_t info, errhandler_handle_t errhandler,
                        session_handle_t *handle)
{
    if (errhandler != HANDLE_NULL)
        TRY(impl_Session_set_errhandler(session->object.handle, errhandler));
    REQUIRE_POINTER(handle);
    TRY(read_thread_level(info, &session->thread_level));
    TRY(lifetime_add_session(session->thread_level));
    *handle = session->object.handle;
    return SIM_SUCCESS;
}

int impl_Session_init(info_handle_t info, errhandler_handle_t errhandler, session_handle_t *handle)
{
    session_t *session = heap_zeroed(1, sizeof *session);
    session->object.handle = handle_new(HANDLE_SESSION, session);
    int error = open_session(session, info, errhandler, handle);
    if (error) {
        errhandler_blame(&session->object);
        destroy(session);
    }
    return error;
}

int impl_Session_finalize(session_handle_t *handle)
{
    session_t *session;
    REQUIRE_POINTER(handle);
    TRY(get(*handle, &session));
    send_buffer_end_session(*handle);
    destroy(session);
    *handle = HANDLE_NULL;
    lifetime_drop_session();
    return SIM_SUCCESS;
}

int impl_Session_get_info(session_handle_t handle, info_handle_t *info)
{
    session_t *session;
    TRY(get(handle, &session));
    TRY(impl_Info_create(info));
    TRY(impl_Info_set(*info, THREAD_LEVEL_KEY, level_names[session->thread_level - SIM_THREAD_SINGLE]));
    return impl_Info_set(*info, MEMORY_KINDS_KEY, MEMORY_KINDS);
}

int impl_Session_get_num_psets(session_handle_t handle, info_handle_t info, int *count)
{
    session_t *session;
    TRY(get(handle, &session));
    TRY(info_check(info));
    REQUIRE_POINTER(count);
    *count = PSET_COUNT;
    return SIM_SUCCESS;
}

int impl_Session_get_nth_pset(session_handle_t handle, info_handle_t info, int n, int *length, char *name)
{
    int count;
    TRY(impl_Session_get_num_psets(handle, info, &count));
    REQUIRE_POINTER(length);
    if (n < 0 || n >= count)
        return fail(SIM_ERR_ARG, "there is no process set %d among %d", n, count);
    if (*length < 0)
        return fail(SIM_ERR_ARG, "the length, %d, is negative", *length);
    if (*length > 0)
        REQUIRE_POINTER(name);
    *length = 1 + snprintf(name, *length, "%s", pset_names[n]);
    return SIM_SUCCESS;
}

static int find_pset(session_handle_t handle, const char *name, int *first_p, int *size_p)
{
    session_t *session;
    TRY(get(handle, &session));
    REQUIRE_POINTER(name);
    bool is_self = strcasecmp(name, pset_names[PSET_SELF]) == 0;
    if (!is_self && strcasecmp(name, pset_names[PSET_WORLD]) != 0)
        return fail(SIM_ERR_ARG, "there is no process set \"%s\"", name);
    *first_p = is_self ? library->world->rank : 0;
    *size_p = is_self ? 1 : library->world->size;
    return SIM_SUCCESS;
}

int impl_Session_get_pset_info(session_handle_t handle, const char *name, info_handle_t *info)
{
    int first, size;
    char text[16];
    TRY(find_pset(handle, name, &first, &size));
    TRY(impl_Info_create(info));
    snprintf(text, sizeof text, "%d", size);
    return impl_Info_set(*info, "mpi_size", text);
}

int impl_Group_from_session_pset(session_handle_t handle, const char *name, group_handle_t *group)
{
    int first, size;
    TRY(find_pset(handle, name, &first, &size));
    REQUIRE_POINTER(group);
    *group = group_publish(group_of_range(size, first, 1));
    return SIM_SUCCESS;
}
