/* The calls on a file's view, and on its individual and shared pointers. */
#include "rank/mpi/core/info.h"
#include "rank/mpi/io/external.h"
#include "rank/mpi/io/file.h"

#include <string.h>

int impl_File_set_view(file_handle_t handle, int64_t displacement, type_handle_t etype, type_handle_t filetype,
                       const char *representation, info_handle_t info)
{
    file_t *file;
    view_t view;
    TRY(file_get(handle, &file));
    TRY(info_check(info));
    bool is_current = displacement == SIM_DISPLACEMENT_CURRENT;
    if (is_current != file->mode.SEQUENTIAL)
        return fail(SIM_ERR_ARG, "MPI_DISPLACEMENT_CURRENT and MPI_MODE_SEQUENTIAL need each other");
    if (displacement < 0 && !is_current)
        return fail(SIM_ERR_ARG, "the displacement %ld is negative", displacement);
    TRY(view_new(etype, filetype, representation, !file->mode.RDONLY, &view));

    uint64_t count = file_ask(file, COMMAND_FILE_SET, 0);
    int64_t shared = (int64_t)(file->shared_origin + count);
    int code = is_current ? view_check_range(&file->view, shared, 0) : SIM_SUCCESS;
    if (code != SIM_SUCCESS) {
        view_clear(&view);
        return code;
    }
    view.displacement = is_current ? view_address(&file->view, shared) : displacement;
    view_clear(&file->view);
    file->view = view;
    file->position = 0;
    file->shared_origin = (int64_t)-count;
    file_add_hints(file, info);
    return SIM_SUCCESS;
}

/* The program frees one that is not predefined. */
static int publish(const datatype_t *type, type_handle_t *handle)
{
    if (type->predefined) {
        *handle = type->object.handle;
        return SIM_SUCCESS;
    }
    TRY(impl_Type_contiguous(1, type->object.handle, handle));
    return impl_Type_commit(handle);
}

int impl_File_get_view(file_handle_t handle, int64_t *displacement, type_handle_t *etype, type_handle_t *filetype,
                       char *representation)
{
    file_t *file;
    TRY(file_get(handle, &file));
    if (!displacement || !etype || !filetype || !representation)
        return fail(SIM_ERR_ARG, "a place for a result is a null pointer");
    *displacement = file->view.displacement;
    memcpy(representation, file->view.representation, strlen(file->view.representation) + 1);
    TRY(publish(file->view.etype, etype));
    return publish(file->view.filetype, filetype);
}

int impl_File_get_type_extent(file_handle_t handle, type_handle_t datatype, int64_t *extent)
{
    file_t *file;
    datatype_t *type;
    TRY(file_get(handle, &file));
    TRY(datatype_get(datatype, &type));
    REQUIRE_POINTER(extent);
    if (file->view.is_external)
        TRY(external_type(type, &type));
    *extent = type->extent;
    if (file->view.is_external)
        datatype_release(type);
    return SIM_SUCCESS;
}

int impl_File_get_byte_offset(file_handle_t handle, int64_t offset, int64_t *address)
{
    file_t *file;
    int64_t position;
    TRY(file_get(handle, &file));
    REQUIRE_POINTER(address);
    TRY(view_position_of(&file->view, offset, &position));
    *address = view_address(&file->view, position);
    return SIM_SUCCESS;
}

/* Where a seek takes a pointer that is at `current`. */
static int find_target(const file_t *file, int64_t current, int64_t offset, int whence, int64_t *position_p)
{
    int64_t from = whence == SIM_SEEK_CUR ? current / file->view.unit : 0;
    if (whence == SIM_SEEK_END) {
        TRY(file_size(file, &from));
        from = view_end(&file->view, from);
    }
    int64_t target, position;
    if (__builtin_add_overflow(from, offset, &target))
        return fail(SIM_ERR_ARG, "the offset %ld is past the largest file", offset);
    TRY(view_position_of(&file->view, target, &position));
    *position_p = position;
    return SIM_SUCCESS;
}

static int get_for_seek(file_handle_t handle, int whence, file_t **file_p)
{
    TRY(file_get(handle, file_p));
    if (whence != SIM_SEEK_SET && whence != SIM_SEEK_CUR && whence != SIM_SEEK_END)
        return fail(SIM_ERR_ARG, "%d is not MPI_SEEK_SET, MPI_SEEK_CUR or MPI_SEEK_END", whence);
    return file_require_random_access(*file_p);
}

int impl_File_seek(file_handle_t handle, int64_t offset, int whence)
{
    file_t *file;
    TRY(get_for_seek(handle, whence, &file));
    if (whence == SIM_SEEK_END)
        file_ask(file, COMMAND_FILE_CONTROL, 0);
    return find_target(file, file->position, offset, whence, &file->position);
}

/* The agreement also keeps members from writing before all have seen the file's size. */
int impl_File_seek_shared(file_handle_t handle, int64_t offset, int whence)
{
    file_t *file;
    TRY(get_for_seek(handle, whence, &file));
    int64_t current = file_move_shared(file, true, 0), target = -1;
    int code = find_target(file, current, offset, whence, &target);
    TRY(file_agree(file, "seek in", 0, target));
    TRY(code);
    file->shared_origin = (int64_t)((uint64_t)file->shared_origin + (uint64_t)target - (uint64_t)current);
    return SIM_SUCCESS;
}

static int get_position(file_handle_t handle, bool is_shared, int64_t *offset)
{
    file_t *file;
    TRY(file_get(handle, &file));
    REQUIRE_POINTER(offset);
    TRY(file_require_random_access(file));
    *offset = (is_shared ? file_move_shared(file, false, 0) : file->position) / file->view.unit;
    return SIM_SUCCESS;
}

int impl_File_get_position(file_handle_t handle, int64_t *offset)
{
    return get_position(handle, false, offset);
}

int impl_File_get_position_shared(file_handle_t handle, int64_t *offset)
{
    return get_position(handle, true, offset);
}
