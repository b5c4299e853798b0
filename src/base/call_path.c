#include "base/call_path.h"

struct call_paths {
    GStringChunk *texts;
    GHashTable *all;
};

const frame_t *call_path_user(const call_path_t *path)
{
    for (int i = 0; path && i < path->count; i++)
        if (path->frames[i].is_user)
            return &path->frames[i];
    return NULL;
}

/* A PMPI tool's wrappers, and those that Cython writes, say no more than the call does. */
static bool is_wrapper(const char *function)
{
    return g_str_has_prefix(function, "MPI_") || g_str_has_prefix(function, "PMPI_") ||
           g_str_has_prefix(function, "__pyx_");
}

const char *call_path_beneath(const call_path_t *path)
{
    const frame_t *frame = call_path_user(path);
    while (frame && frame > path->frames)
        if ((--frame)->function && !is_wrapper(frame->function))
            return frame->function;
    return NULL;
}

const char *call_path_place(const call_path_t *path)
{
    const frame_t *frame = call_path_user(path);
    for (int i = 0; path && !frame && i < path->count; i++)
        frame = path->frames[i].source ? &path->frames[i] : NULL;
    return path ? frame_place(frame ? frame : path->frames) : NULL;
}

const char *frame_place(const frame_t *frame)
{
    return frame->source ? frame->source : frame->address;
}

static guint hash_path(const void *argument)
{
    const call_path_t *path = argument;
    guint hash = 0;
    for (const frame_t *frame = path->frames; frame < path->frames + path->count; frame++)
        hash = (hash * 31 + g_direct_hash(frame->function)) * 31 + g_direct_hash(frame_place(frame));
    return hash;
}

static gboolean is_same_path(const void *left, const void *right)
{
    const call_path_t *one = left, *other = right;
    bool is_same = one->count == other->count;
    for (int i = 0; is_same && i < one->count; i++) {
        const frame_t *a = &one->frames[i], *b = &other->frames[i];
        is_same = a->function == b->function && a->source == b->source && a->address == b->address &&
                  a->is_user == b->is_user;
    }
    return is_same;
}

call_paths_t *call_paths_new(void)
{
    call_paths_t *paths = g_new(call_paths_t, 1);
    *paths = (call_paths_t){g_string_chunk_new(4096), g_hash_table_new_full(hash_path, is_same_path, g_free, NULL)};
    return paths;
}

void call_paths_free(call_paths_t *paths)
{
    g_hash_table_unref(paths->all);
    g_string_chunk_free(paths->texts);
    g_free(paths);
}

static const char *keep_text(call_paths_t *paths, const char *text)
{
    if (!text || !*text)
        return NULL;
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return g_string_chunk_insert_const(paths->texts, valid);
}

const call_path_t *call_paths_add(call_paths_t *paths, const frame_t *frames, int count)
{
    if (count == 0)
        return NULL;
    g_autofree call_path_t *path = g_malloc(sizeof *path + count * sizeof *frames);
    path->count = count;
    for (int i = 0; i < count; i++)
        path->frames[i] = (frame_t){keep_text(paths, frames[i].function), keep_text(paths, frames[i].source),
                                    keep_text(paths, frames[i].address), frames[i].is_user};
    const call_path_t *known = g_hash_table_lookup(paths->all, path);
    if (!known)
        g_hash_table_add(paths->all, (void *)(known = g_steal_pointer(&path)));
    return known;
}
