/* The life of a file, and the calls on it as a whole. What changes the whole file is done by its rank 0. */
#include "rank/mpi/io/file.h"

#include "command/files.h"
#include "rank/mpi/core/errhandler.h"
#include "rank/mpi/core/info.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

int file_get(file_handle_t handle, file_t **file_p)
{
    object_t *object;
    TRY(object_get(HANDLE_FILE, handle, &object));
    *file_p = (file_t *)object;
    return SIM_SUCCESS;
}

int file_require_random_access(const file_t *file)
{
    if (file->mode.SEQUENTIAL)
        return fail(SIM_ERR_UNSUPPORTED_OPERATION, "\"%s\" was opened with MPI_MODE_SEQUENTIAL", file->path);
    return SIM_SUCCESS;
}

static int class_of(int cause)
{
    switch (cause) {
    case ENOENT:
        return SIM_ERR_NO_SUCH_FILE;
    case EEXIST:
        return SIM_ERR_FILE_EXISTS;
    case EACCES:
    case EPERM:
        return SIM_ERR_ACCESS;
    case EROFS:
        return SIM_ERR_READ_ONLY;
    case ENOSPC:
        return SIM_ERR_NO_SPACE;
    case EDQUOT:
        return SIM_ERR_QUOTA;
    case EBUSY:
    case ETXTBSY:
        return SIM_ERR_FILE_IN_USE;
    case ENAMETOOLONG:
    case ENOTDIR:
    case EISDIR:
    case ELOOP:
        return SIM_ERR_BAD_FILE;
    default:
        return SIM_ERR_IO;
    }
}

int file_error(int cause, const char *verb, const char *path)
{
    return cause ? fail(class_of(cause), "cannot %s \"%.300s\": %s", verb, path, strerror(cause)) : SIM_SUCCESS;
}

int file_size(const file_t *file, int64_t *size_p)
{
    struct stat status;
    if (fstat(file->descriptor->number, &status) != 0)
        return fail(SIM_ERR_IO, "cannot find the size of \"%.300s\": %s", file->path, strerror(errno));
    *size_p = status.st_size;
    return SIM_SUCCESS;
}

int64_t file_ask(const file_t *file, command_kind_t kind, int64_t amount)
{
    command_t command = comm_command(file->comm, kind);
    command.offset = amount;
    return runtime_ask(&command, NULL, NULL)->file_pointer;
}

int64_t file_move_shared(const file_t *file, bool is_collective, int64_t bytes)
{
    int64_t count = file_ask(file, is_collective ? COMMAND_FILE_POINTER_ALL : COMMAND_FILE_POINTER, bytes);
    return (int64_t)((uint64_t)file->shared_origin + (uint64_t)count);
}

/* Rank 0's cause comes first, since the others' may follow from it. */
int file_agree(const file_t *file, const char *verb, int cause, int64_t argument)
{
    int64_t most[FILE_AGREEMENT_WORDS] = {file->comm->rank == 0 ? cause : 0, cause, argument, ~argument};
    TRY(impl_Allreduce(SIM_IN_PLACE, most, FILE_AGREEMENT_WORDS, SIM_INT64_T, SIM_MAX, comm_handle(file->comm)));
    if (most[2] != ~most[3])
        return fail(SIM_ERR_NOT_SAME, "cannot %s \"%.300s\": the ranks give different arguments", verb, file->path);
    return file_error((int)(most[0] ? most[0] : most[1]), verb, file->path);
}

void file_add_hints(file_t *file, info_handle_t info)
{
    int count = 0;
    if (info == HANDLE_NULL || impl_Info_get_nkeys(info, &count) != SIM_SUCCESS)
        return;
    char *key = heap_alloc(abi_limits.info_key + 1);
    for (int i = 0; i < count; i++)
        if (impl_Info_get_nthkey(info, i, key) == SIM_SUCCESS)
            impl_Info_set(file->hints, key, info_value(info, key));
    free(key);
}

/* A name may begin by telling MPICH its kind of file system, as in "lustre:/scratch/out". */
static const char *path_of(const char *name)
{
    static const char prefixes[][12] = {"ufs:", "nfs:", "lustre:", "gpfs:", "panfs:", "pvfs2:", "xfs:", "daos:"};
    for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++)
        if (strncasecmp(name, prefixes[i], strlen(prefixes[i])) == 0)
            return name + strlen(prefixes[i]);
    return name;
}

static int check_mode(amode_t mode)
{
    if (mode.has_other_bits)
        return fail(SIM_ERR_AMODE, "%#x is no sum of the modes that open a file", mode.given);
    if (mode.RDONLY + mode.RDWR + mode.WRONLY != 1)
        return fail(SIM_ERR_AMODE, "the mode needs one of MPI_MODE_RDONLY, MPI_MODE_RDWR and MPI_MODE_WRONLY");
    if (mode.RDONLY && (mode.CREATE || mode.EXCL))
        return fail(SIM_ERR_AMODE, "MPI_MODE_RDONLY cannot go with MPI_MODE_CREATE or MPI_MODE_EXCL");
    if (mode.RDWR && mode.SEQUENTIAL)
        return fail(SIM_ERR_AMODE, "MPI_MODE_RDWR cannot go with MPI_MODE_SEQUENTIAL");
    return SIM_SUCCESS;
}

/* Unlike MPI_Comm_dup, it runs no callbacks of attributes. */
static comm_t *duplicate(const comm_t *parent)
{
    comm_t *comm = comm_new(NULL);
    comm_set_groups(comm, group_retain(parent->group), NULL);
    command_t command = comm_command(parent, COMMAND_COMM_DUP);
    command.new_object = comm_id(comm);
    runtime_ask(&command, NULL, NULL);
    return comm;
}

static void destroy(file_t *file)
{
    if (file->descriptor)
        descriptor_release(file->descriptor);
    comm_drop_starter(file->comm);
    view_clear(&file->view);
    impl_Info_free(&file->hints);
    object_destroy(&file->object);
    free(file->path);
    free(file);
}

/* Rank 0 creates the file before the others open it. Nobody writes before all have seen its size. */
static int open_together(file_t *file)
{
    amode_t mode = file->mode;
    int cause = 0, flags = mode.RDONLY ? O_RDONLY : mode.WRONLY ? O_WRONLY : O_RDWR;
    int creation = mode.CREATE ? O_CREAT | (mode.EXCL ? O_EXCL : 0) : 0;
    if (file->comm->rank == 0)
        cause = descriptor_open(file->path, flags | creation, &file->descriptor);
    command_t command = comm_command(file->comm, COMMAND_FILE_OPEN);
    command.data_bytes = (int64_t)strnlen(file->path, FILE_NAME_BYTES);
    runtime_ask(&command, NULL, file->path);
    if (file->comm->rank != 0)
        cause = descriptor_open(file->path, flags, &file->descriptor);
    if (!cause && mode.APPEND && file_size(file, &file->position) != SIM_SUCCESS)
        cause = EIO;
    file->shared_origin = file->position;
    return file_agree(file, "open", cause, mode.given);
}

int impl_File_open(comm_handle_t comm, const char *name, amode_t mode, info_handle_t info, file_handle_t *handle)
{
    comm_t *parent;
    view_t view;
    REQUIRE_POINTER(handle);
    *handle = HANDLE_NULL;
    TRY(comm_get_intra(comm, &parent));
    REQUIRE_POINTER(name);
    TRY(info_check(info));
    TRY(check_mode(mode));
    TRY(view_new(SIM_BYTE, SIM_BYTE, "native", true, &view));

    file_t *file = heap_alloc(sizeof *file);
    *file = (file_t){.comm = duplicate(parent), .path = heap_string(path_of(name)), .mode = mode, .view = view};
    file->object.handle = handle_new(HANDLE_FILE, file);
    errhandler_inherit(errhandler_null_file(), &file->object);
    impl_Info_create(&file->hints);
    file_add_hints(file, info);
    int code = open_together(file);
    if (code == SIM_SUCCESS)
        *handle = file->object.handle;
    else
        destroy(file);
    return code;
}

int impl_File_close(file_handle_t *handle)
{
    file_t *file;
    REQUIRE_POINTER(handle);
    TRY(file_get(*handle, &file));
    if (file->split)
        return fail(SIM_ERR_IO, "a split collective access to \"%.300s\" has not ended", file->path);
    int code = SIM_SUCCESS;
    file_ask(file, COMMAND_FILE_CLOSE, 0);
    if (file->mode.DELETE_ON_CLOSE) {
        bool fails = file->comm->rank == 0 && unlink(file->path) != 0 && errno != ENOENT;
        code = file_agree(file, "delete", fails ? errno : 0, 0);
    }
    int cause = descriptor_release(file->descriptor);
    file->descriptor = NULL;
    code = code ? code : file_error(cause, "close", file->path);
    if (code != SIM_SUCCESS)
        errhandler_blame(&file->object);
    destroy(file);
    *handle = HANDLE_NULL;
    return code;
}

int impl_File_delete(const char *name, info_handle_t info)
{
    REQUIRE_POINTER(name);
    TRY(info_check(info));
    command_t command = runtime_command(COMMAND_FILE_CONTROL);
    command.object = COMM_SELF_ID;
    runtime_ask(&command, NULL, NULL);
    return file_error(unlink(path_of(name)) == 0 ? 0 : errno, "delete", path_of(name));
}

static int resize(file_handle_t handle, int64_t size, bool only_grows)
{
    file_t *file;
    TRY(file_get(handle, &file));
    if (size < 0)
        return fail(SIM_ERR_ARG, "the size %ld is negative", size);
    if (file->mode.RDONLY)
        return fail(SIM_ERR_READ_ONLY, "\"%.300s\" was opened with MPI_MODE_RDONLY", file->path);
    TRY(file_require_random_access(file));
    file_ask(file, COMMAND_FILE_CONTROL_ALL, 0);
    int cause = 0;
    if (file->comm->rank == 0 && only_grows && size > 0)
        cause = posix_fallocate(file->descriptor->number, 0, size);
    else if (file->comm->rank == 0 && !only_grows && ftruncate(file->descriptor->number, size) != 0)
        cause = errno;
    return file_agree(file, only_grows ? "preallocate" : "resize", cause, size);
}

int impl_File_set_size(file_handle_t handle, int64_t size)
{
    return resize(handle, size, false);
}

int impl_File_preallocate(file_handle_t handle, int64_t size)
{
    return resize(handle, size, true);
}

int impl_File_get_size(file_handle_t handle, int64_t *size)
{
    file_t *file;
    TRY(file_get(handle, &file));
    REQUIRE_POINTER(size);
    file_ask(file, COMMAND_FILE_CONTROL, 0);
    return file_size(file, size);
}

/* All ranks share this machine's cache of the file, so one flush serves them. A device may have nothing to flush. */
int impl_File_sync(file_handle_t handle)
{
    file_t *file;
    TRY(file_get(handle, &file));
    file_ask(file, COMMAND_FILE_CONTROL_ALL, 0);
    bool fails = file->comm->rank == 0 && fdatasync(file->descriptor->number) != 0 && errno != EINVAL;
    return file_error(fails ? errno : 0, "sync", file->path);
}

int impl_File_get_group(file_handle_t handle, group_handle_t *group)
{
    file_t *file;
    TRY(file_get(handle, &file));
    return impl_Comm_group(comm_handle(file->comm), group);
}

int impl_File_get_amode(file_handle_t handle, int *mode)
{
    file_t *file;
    TRY(file_get(handle, &file));
    REQUIRE_POINTER(mode);
    *mode = file->mode.given;
    return SIM_SUCCESS;
}

int impl_File_set_info(file_handle_t handle, info_handle_t info)
{
    file_t *file;
    TRY(file_get(handle, &file));
    TRY(info_check(info));
    file_ask(file, COMMAND_FILE_SET, 0);
    file_add_hints(file, info);
    return SIM_SUCCESS;
}

int impl_File_get_info(file_handle_t handle, info_handle_t *info)
{
    file_t *file;
    TRY(file_get(handle, &file));
    TRY(impl_Info_dup(file->hints, info));
    bool fits = strlen(file->path) < (size_t)abi_limits.info_value;
    return fits ? impl_Info_set(*info, "filename", file->path) : SIM_SUCCESS;
}

int impl_File_set_atomicity(file_handle_t handle, int flag)
{
    file_t *file;
    TRY(file_get(handle, &file));
    file_ask(file, COMMAND_FILE_SET, 0);
    file->is_atomic = flag;
    return SIM_SUCCESS;
}

int impl_File_get_atomicity(file_handle_t handle, int *flag)
{
    file_t *file;
    TRY(file_get(handle, &file));
    REQUIRE_POINTER(flag);
    *flag = file->is_atomic;
    return SIM_SUCCESS;
}
