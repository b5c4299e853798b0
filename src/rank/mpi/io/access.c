/* Reading and writing. A blocking access takes effect when its simulated time ends, and any other when it starts. */
#include "command/files.h"
#include "rank/mpi/datatype/external32.h"
#include "rank/mpi/datatype/items.h"
#include "rank/mpi/datatype/noted.h"
#include "rank/mpi/io/external.h"
#include "rank/mpi/io/file.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef enum { AT_OFFSET, AT_INDIVIDUAL_POINTER, AT_SHARED_POINTER } positioning_t;

/* One call, as the program made it. */
typedef struct {
    bool writes, is_collective;
    positioning_t positioning;
    int64_t offset;
    file_handle_t handle;
    const void *buffer;
    int64_t count;
    type_handle_t type;
} call_arguments_t;

typedef struct {
    file_t *file;
    bool writes, is_collective;
    items_t items;
    int64_t position, bytes; /* in the view */
    bool moves_pointer;      /* the individual one */
} access_t;

typedef struct {
    int64_t bytes; /* in memory */
    int error;
} outcome_t;

typedef struct {
    request_t request;
    outcome_t outcome;
} file_request_t;

static int check_mode(const file_t *file, const call_arguments_t *call)
{
    if (call->writes && file->mode.RDONLY)
        return fail(SIM_ERR_READ_ONLY, "\"%.300s\" was opened with MPI_MODE_RDONLY", file->path);
    if (!call->writes && file->mode.WRONLY)
        return fail(SIM_ERR_ACCESS, "\"%.300s\" was opened with MPI_MODE_WRONLY", file->path);
    return call->positioning == AT_SHARED_POINTER ? SIM_SUCCESS : file_require_random_access(file);
}

/* Checks the call, and moves the shared pointer if it uses that. */
static int prepare(const call_arguments_t *call, access_t *access_p)
{
    file_t *file;
    items_t items;
    TRY(file_get(call->handle, &file));
    TRY(items_check(call->buffer, call->count, call->type, &items));
    TRY(check_mode(file, call));
    const view_t *view = &file->view;
    int64_t position = file->position,
            bytes = view->is_external ? items.count * items.type->external_size : items.bytes;
    if (bytes % view->unit)
        return fail(SIM_ERR_IO, "%ld bytes are no whole number of etypes of %ld", bytes, view->unit);
    bytes = view->tile->size ? bytes : 0;
    if (call->positioning == AT_OFFSET)
        TRY(view_position_of(view, call->offset, &position));
    else if (call->positioning == AT_SHARED_POINTER && (bytes || call->is_collective))
        position = file_move_shared(file, call->is_collective, bytes);
    *access_p = (access_t){
        file, call->writes, call->is_collective, items, position, bytes, call->positioning == AT_INDIVIDUAL_POINTER};
    return view_check_range(view, position, bytes);
}

typedef struct {
    int descriptor;
    bool writes;
    char *data;
    int64_t done;
    int cause;
} cursor_t;

static bool move_piece(void *context, int64_t address, int64_t length)
{
    cursor_t *cursor = context;
    while (length > 0) {
        char *data = cursor->data + cursor->done;
        ssize_t moved = cursor->writes ? pwrite(cursor->descriptor, data, length, address)
                                       : pread(cursor->descriptor, data, length, address);
        if (moved < 0 && errno == EINTR)
            continue;
        if (moved <= 0) {
            cursor->cause = moved < 0 ? errno : cursor->writes ? ENOSPC : 0;
            return false;
        }
        cursor->done += moved;
        address += moved;
        length -= moved;
    }
    return true;
}

/* Converts the first `bytes` of what was read. They may end inside an item, whose other elements must stay. */
static void import(const datatype_t *type, char *external, int64_t bytes, char *native)
{
    int64_t whole = bytes / type->external_size, rest = bytes % type->external_size;
    external32_convert(type, whole, native, external, false);
    if (!rest)
        return;
    char *item = heap_alloc(type->size), *last = external + whole * type->external_size;
    memset(last + rest, 0, type->external_size - rest);
    external32_convert(type, 1, item, last, false);
    memcpy(native + whole * type->size, item, external_native_bytes(type, rest));
    free(item);
}

/* Reads or writes the real file. Sets `moved_p` to the bytes of the file that this came to. */
static outcome_t move_data(const access_t *access, int64_t *moved_p)
{
    const items_t *items = &access->items;
    const file_t *file = access->file;
    bool converts = file->view.is_external;
    packed_t packed = access->writes ? packed_from(items) : packed_for(items);
    cursor_t cursor = {file->descriptor->number, access->writes, .data = packed.data};
    if (converts)
        cursor.data = heap_alloc(access->bytes);
    if (converts && access->writes)
        external32_convert(items->type, items->count, packed.data, cursor.data, true);
    view_walk(&file->view, access->position, access->bytes, move_piece, &cursor);
    int64_t bytes = converts ? external_native_bytes(items->type, cursor.done) : cursor.done;
    if (converts && !access->writes)
        import(items->type, cursor.data, cursor.done, packed.data);
    if (converts)
        free(cursor.data);
    packed_deliver(&packed, access->writes ? 0 : bytes);
    *moved_p = cursor.done;
    return (outcome_t){bytes, file_error(cursor.cause, access->writes ? "write" : "read", file->path)};
}

static void take_time(const access_t *access, bool is_collective, int64_t bytes, request_t *request)
{
    command_t command = comm_command(access->file->comm, file_access_kind(access->writes, is_collective));
    command.bytes = bytes;
    command.blocks = bytes ? access->items.blocks : 0;
    command.request = request ? request_begin(request) : NO_REQUEST;
    runtime_ask(&command, NULL, NULL);
}

/* A read is timed for what the file has when it is called. If more has come meanwhile, a second one pays for that. */
static outcome_t perform(const access_t *access, request_t *request)
{
    file_t *file = access->file;
    if (!access->bytes && !access->is_collective) {
        if (request)
            request_complete_here(request);
        return (outcome_t){0};
    }
    int64_t timed = access->bytes, size, moved = 0;
    if (!access->writes && file_size(file, &size) == SIM_SUCCESS)
        timed = view_bytes_within(&file->view, access->position, access->bytes, size);
    /* Other threads may use the pointer meanwhile. */
    file->position += access->moves_pointer ? access->bytes : 0;
    items_note(&access->items, access->writes ? BUFFER_READ : BUFFER_WRITTEN);
    take_time(access, access->is_collective, timed, request);
    outcome_t outcome = access->bytes ? move_data(access, &moved) : (outcome_t){0};
    if (moved > timed)
        take_time(access, false, moved - timed, NULL);
    if (access->moves_pointer)
        file->position -= (access->bytes - moved) / file->view.unit * file->view.unit;
    return outcome;
}

static int access_now(const call_arguments_t *call, status_t *status)
{
    access_t access;
    REQUIRE_POINTER(status);
    TRY(prepare(call, &access));
    outcome_t outcome = perform(&access, NULL);
    status_set_count(status, outcome.bytes, false);
    return outcome.error;
}

static int query(request_t *request)
{
    const outcome_t *outcome = &((file_request_t *)request)->outcome;
    status_set_count(&request->status, outcome->bytes, false);
    return outcome->error;
}

/* The access has taken effect, so it is too late. */
static int cancel(request_t *request)
{
    (void)request;
    return SIM_SUCCESS;
}

static int start(const call_arguments_t *call, request_t **request_p)
{
    static const request_ops_t ops = {.query = query, .cancel = cancel};
    access_t access;
    TRY(prepare(call, &access));
    file_request_t *own = (file_request_t *)request_new(sizeof *own, &ops, call->handle);
    own->outcome = perform(&access, &own->request);
    *request_p = &own->request;
    return SIM_SUCCESS;
}

static int access_later(const call_arguments_t *call, request_handle_t *request)
{
    request_t *started;
    REQUIRE_POINTER(request);
    TRY(start(call, &started));
    *request = started->handle;
    return SIM_SUCCESS;
}

static int begin_split(const call_arguments_t *call)
{
    file_t *file;
    TRY(file_get(call->handle, &file));
    if (file->split)
        return fail(SIM_ERR_IO, "a split collective access to \"%.300s\" has begun already", file->path);
    return start(call, &file->split);
}

static int end_split(file_handle_t handle, status_t *status)
{
    file_t *file;
    TRY(file_get(handle, &file));
    REQUIRE_POINTER(status);
    request_t *request = file->split;
    if (!request)
        return fail(SIM_ERR_IO, "no split collective access to \"%.300s\" has begun", file->path);
    file->split = NULL;
    return request_wait(request, status);
}

/* The parameters that all forms of a call have, and their call_arguments_t. `at` is a positioning_t. */
#define PARAMETERS(at, buffer_t) file_handle_t handle, OFFSET_##at buffer_t buffer, int64_t count, type_handle_t type
#define OFFSET_AT_OFFSET int64_t offset,
#define OFFSET_AT_INDIVIDUAL_POINTER
#define OFFSET_AT_SHARED_POINTER
#define ARGUMENTS(writes, is_collective, at, offset) \
    &(call_arguments_t) \
    { \
        writes, is_collective, at, offset, handle, buffer, count, type \
    }

#define BLOCKING(name, buffer_t, writes, is_collective, at, offset) \
    int impl_File_##name(PARAMETERS(at, buffer_t), status_t *status) \
    { \
        return access_now(ARGUMENTS(writes, is_collective, at, offset), status); \
    }

#define TWINS(name, buffer_t, writes, is_collective, at, offset) \
    BLOCKING(name, buffer_t, writes, is_collective, at, offset) \
    int impl_File_i##name(PARAMETERS(at, buffer_t), request_handle_t *request) \
    { \
        return access_later(ARGUMENTS(writes, is_collective, at, offset), request); \
    }

#define SPLIT(name, buffer_t, writes, at, offset) \
    int impl_File_##name##_begin(PARAMETERS(at, buffer_t)) \
    { \
        return begin_split(ARGUMENTS(writes, true, at, offset)); \
    } \
    int impl_File_##name##_end(file_handle_t handle, buffer_t buffer, status_t *status) \
    { \
        (void)buffer; \
        return end_split(handle, status); \
    }

#define ALL_FORMS(verb, buffer_t, writes) \
    TWINS(verb##_at, buffer_t, writes, false, AT_OFFSET, offset) \
    TWINS(verb##_at_all, buffer_t, writes, true, AT_OFFSET, offset) \
    SPLIT(verb##_at_all, buffer_t, writes, AT_OFFSET, offset) \
    TWINS(verb, buffer_t, writes, false, AT_INDIVIDUAL_POINTER, 0) \
    TWINS(verb##_all, buffer_t, writes, true, AT_INDIVIDUAL_POINTER, 0) \
    SPLIT(verb##_all, buffer_t, writes, AT_INDIVIDUAL_POINTER, 0) \
    TWINS(verb##_shared, buffer_t, writes, false, AT_SHARED_POINTER, 0) \
    BLOCKING(verb##_ordered, buffer_t, writes, true, AT_SHARED_POINTER, 0) \
    SPLIT(verb##_ordered, buffer_t, writes, AT_SHARED_POINTER, 0)

ALL_FORMS(read, void *, false)
ALL_FORMS(write, const void *, true)
