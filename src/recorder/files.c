/* MPI-IO. As in the rank's library, an open file is a duplicate of its communicator. */
#include "command/files.h"

#include "recorder/wrap.h"

#include <stdlib.h>
#include <strings.h>

typedef struct {
    int32_t comm;
    int32_t split; /* the request of the split collective access that has begun, or NO_REQUEST */
    bool deletes, is_external;
} file_t;

static handles_t files;

/* NULL for one that the real call refuses too. */
static file_t *file_of(MPI_File handle)
{
    return handles_get(&files, HANDLE_KEY(handle));
}

static entry_t on_file(command_kind_t kind, int32_t comm)
{
    entry_t entry = entry_of(kind);
    entry.command.object = comm;
    return entry;
}

static void note(command_kind_t kind, const file_t *file)
{
    if (!file)
        return;
    entry_t entry = on_file(kind, file->comm);
    call_note(&entry);
}

static void note_agreement(const file_t *file)
{
    if (!file)
        return;
    entry_t entry = on_file(COMMAND_ALLREDUCE, file->comm);
    entry.command.bytes = FILE_AGREEMENT_WORDS * sizeof(int64_t);
    entry.command.blocks = entry.command.result_blocks = 1;
    entry.command.element = ELEMENT_INT64;
    entry.command.reduction = REDUCE_MAX;
    call_note(&entry);
}

/* The ranks meet even if the file cannot be opened. */
AROUND(File_open, , (MPI_Comm comm, const char *name, int mode, MPI_Info info, MPI_File *handle),
       (comm, name, mode, info, handle))
{
    int result = real(comm, name, mode, info, handle);
    if (comm == MPI_COMM_NULL || !name || comm_of(comm)->is_inter)
        return result;
    file_t file = {comm_keep(comm_of(comm)->id, true), NO_REQUEST, .deletes = mode & MPI_MODE_DELETE_ON_CLOSE};
    entry_t entry = on_file(COMMAND_FILE_OPEN, file.comm);
    entry.text = name;
    entry.command.data_bytes = (int64_t)strnlen(name, FILE_NAME_BYTES);
    call_note(&entry);
    note_agreement(&file);
    if (result == MPI_SUCCESS)
        handles_set(&files, HANDLE_KEY(*handle), memcpy(allocate(1, sizeof file), &file, sizeof file));
    else
        comm_release(file.comm);
    return result;
}

AROUND(File_close, , (MPI_File * handle), (handle))
{
    MPI_File old = handle ? *handle : MPI_FILE_NULL;
    file_t *file = file_of(old);
    int result = real(handle);
    if (!file)
        return result;
    note(COMMAND_FILE_CLOSE, file);
    if (file->deletes)
        note_agreement(file);
    comm_release(file->comm);
    handles_set(&files, HANDLE_KEY(old), NULL);
    free(file);
    return result;
}

AROUND(File_delete, , (const char *name, MPI_Info info), (name, info))
{
    note(COMMAND_FILE_CONTROL, &(file_t){.comm = COMM_SELF_ID});
    return real(name, info);
}

static void note_view(file_t *file, const char *representation)
{
    note(COMMAND_FILE_SET, file);
    if (file)
        file->is_external = strcasecmp(representation, "external32") == 0;
}

static void note_agreed(command_kind_t kind, const file_t *file)
{
    note(kind, file);
    note_agreement(file);
}

#define ON_FILE(name, parameters, arguments, statement) \
    AFTER(File_##name, , (MPI_File file, SPREAD parameters), (file, SPREAD arguments), statement)

/* clang-format off */
ON_FILE(set_size, (MPI_Offset size), (size), note_agreed(COMMAND_FILE_CONTROL_ALL, file_of(file)))
ON_FILE(preallocate, (MPI_Offset size), (size), note_agreed(COMMAND_FILE_CONTROL_ALL, file_of(file)))
ON_FILE(get_size, (MPI_Offset *size), (size), note(COMMAND_FILE_CONTROL, file_of(file)))
AFTER(File_sync, , (MPI_File file), (file), note(COMMAND_FILE_CONTROL_ALL, file_of(file)))
ON_FILE(set_info, (MPI_Info info), (info), note(COMMAND_FILE_SET, file_of(file)))
ON_FILE(set_atomicity, (int flag), (flag), note(COMMAND_FILE_SET, file_of(file)))
ON_FILE(set_view,
        (MPI_Offset displacement, MPI_Datatype etype, MPI_Datatype filetype, const char *representation, MPI_Info info),
        (displacement, etype, filetype, representation, info), note_view(file_of(file), representation))
ON_FILE(seek, (MPI_Offset offset, int whence), (offset, whence),
        note(COMMAND_FILE_CONTROL, whence == MPI_SEEK_END ? file_of(file) : NULL))
ON_FILE(seek_shared, (MPI_Offset offset, int whence), (offset, whence),
        note_agreed(COMMAND_FILE_POINTER_ALL, file_of(file)))
ON_FILE(get_position_shared, (MPI_Offset *offset), (offset), note(COMMAND_FILE_POINTER, file_of(file)))
/* clang-format on */

typedef struct {
    bool writes, is_collective, is_shared;
    MPI_Count count;
    MPI_Datatype type;
} access_t;

/* Notes the shared pointer's move, and makes the entry of the access. Returns false if it has none. `status` tells
 * whether a read has met the end of the file, and may be NULL. */
static bool describe(const file_t *file, access_t access, const MPI_Status *status, entry_t *entry_p)
{
    items_t items = access.count ? items_of(access.count, access.type) : (items_t){0};
    if (!file || (!items.bytes && !access.is_collective))
        return false;
    if (access.is_shared)
        note(access.is_collective ? COMMAND_FILE_POINTER_ALL : COMMAND_FILE_POINTER, file);
    MPI_Count got = items.bytes;
    MPI_Aint each = 0;
    if (status && !access.writes && items.bytes)
        PMPI_Get_elements_x(status, MPI_BYTE, &got);
    int64_t bytes = got >= 0 && got < items.bytes ? got : items.bytes;
    if (bytes && file->is_external && PMPI_Pack_external_size("external32", 1, access.type, &each) == MPI_SUCCESS)
        bytes = (int64_t)((__int128)bytes * each / (items.bytes / access.count));
    *entry_p = on_file(file_access_kind(access.writes, access.is_collective), file->comm);
    entry_p->command.bytes = bytes;
    entry_p->command.blocks = bytes ? items.blocks : 0;
    return true;
}

static void note_access(MPI_File handle, access_t access, const MPI_Status *status, form_t form)
{
    entry_t entry;
    request_note(describe(file_of(handle), access, status, &entry) ? &entry : NULL, form, 0);
}

static void note_begin(file_t *file, access_t access)
{
    entry_t entry;
    if (!file || !describe(file, access, NULL, &entry))
        return;
    entry.command.request = file->split = ids_take(&request_ids);
    call_note(&entry);
}

static void note_end(file_t *file)
{
    if (!file || file->split == NO_REQUEST)
        return;
    entry_t entry = entry_of(COMMAND_WAIT);
    entry.list = &(int64_t){file->split};
    entry.command.list_count = 1;
    call_note(&entry);
    ids_give(&request_ids, file->split);
    file->split = NO_REQUEST;
}

/* `at` is OFFSET for a call that has one, and else POINTER. */
#define PARAMETERS(at, buffer_t, count_t) \
    MPI_File file, PARAMETER_##at buffer_t buffer, count_t count, MPI_Datatype type
#define ARGUMENTS(at) file, ARGUMENT_##at buffer, count, type
#define PARAMETER_OFFSET MPI_Offset offset,
#define ARGUMENT_OFFSET offset,
#define PARAMETER_POINTER
#define ARGUMENT_POINTER

/* The last arguments begin an access_t. A collective that has failed has still met the others. */
#define WAITING(name, suffix, at, buffer_t, count_t, ...) \
    AROUND(File_##name, suffix, (PARAMETERS(at, buffer_t, count_t), MPI_Status * status), (ARGUMENTS(at), status)) \
    { \
        MPI_Status own, *used = status == MPI_STATUS_IGNORE ? &own : status; \
        int result = real(ARGUMENTS(at), used); \
        note_access(file, (access_t){__VA_ARGS__, result == MPI_SUCCESS ? count : 0, type}, used, BLOCKING); \
        return result; \
    }
#define TWINS(name, suffix, at, buffer_t, count_t, ...) \
    WAITING(name, suffix, at, buffer_t, count_t, __VA_ARGS__) \
    AFTER(File_i##name, suffix, (PARAMETERS(at, buffer_t, count_t), MPI_Request * request), (ARGUMENTS(at), request), \
          note_access(file, (access_t){__VA_ARGS__, count, type}, NULL, STARTED(request)))
#define BEGIN(name, suffix, at, buffer_t, count_t, ...) \
    AFTER(File_##name##_begin, suffix, (PARAMETERS(at, buffer_t, count_t)), (ARGUMENTS(at)), \
          note_begin(file_of(file), (access_t){__VA_ARGS__, count, type}))
#define END(name, buffer_t) \
    ON_FILE(name##_end, (buffer_t buffer, MPI_Status * status), (buffer, status), note_end(file_of(file)))

#define FORMS(verb, suffix, buffer_t, count_t, writes) \
    TWINS(verb##_at, suffix, OFFSET, buffer_t, count_t, writes, false, false) \
    TWINS(verb##_at_all, suffix, OFFSET, buffer_t, count_t, writes, true, false) \
    BEGIN(verb##_at_all, suffix, OFFSET, buffer_t, count_t, writes, true, false) \
    TWINS(verb, suffix, POINTER, buffer_t, count_t, writes, false, false) \
    TWINS(verb##_all, suffix, POINTER, buffer_t, count_t, writes, true, false) \
    BEGIN(verb##_all, suffix, POINTER, buffer_t, count_t, writes, true, false) \
    TWINS(verb##_shared, suffix, POINTER, buffer_t, count_t, writes, false, true) \
    WAITING(verb##_ordered, suffix, POINTER, buffer_t, count_t, writes, true, true) \
    BEGIN(verb##_ordered, suffix, POINTER, buffer_t, count_t, writes, true, true)
#define ACCESSES(suffix, count_t, displacement_t) \
    FORMS(read, suffix, void *, count_t, false) FORMS(write, suffix, const void *, count_t, true)

WITH_LARGE_COUNTS(ACCESSES)
END(read_at_all, void *)
END(read_all, void *)
END(read_ordered, void *)
END(write_at_all, const void *)
END(write_all, const void *)
END(write_ordered, const void *)
