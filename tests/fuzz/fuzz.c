#include "fuzz.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <zlib.h>

static char *folder;
static GHashTable *paths;

static void remove_folder(void)
{
    g_autoptr(GDir) files = g_dir_open(folder, 0, NULL);
    for (const char *name; (name = g_dir_read_name(files));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        g_unlink(path);
    }
    g_rmdir(folder);
}

const char *fuzz_file(const char *name, const void *data, size_t size)
{
    if (!folder) {
        folder = g_dir_make_tmp("rmasim-fuzz-XXXXXX", NULL);
        paths = g_hash_table_new(g_str_hash, g_str_equal);
        atexit(remove_folder);
    }
    g_autofree char *path = g_build_filename(folder, name, NULL);
    /* A file that is truncated and written again would be flushed to the disk. */
    g_unlink(path);
    if (!g_file_set_contents_full(path, data, (gssize)size, G_FILE_SET_CONTENTS_NONE, 0600, NULL))
        abort();
    if (!g_hash_table_contains(paths, path))
        g_hash_table_add(paths, g_strdup(path));
    return g_hash_table_lookup(paths, path);
}

/* An input may name any file, such as a terminal that would block. The linker sends each gzopen here. */
gzFile __real_gzopen(const char *path, const char *mode);
gzFile __wrap_gzopen(const char *path, const char *mode);
gzFile __wrap_gzopen(const char *path, const char *mode)
{
    if (folder && g_str_has_prefix(path, folder) && !strstr(path, ".."))
        return __real_gzopen(path, mode);
    errno = ENOENT;
    return NULL;
}

bool fuzz_outcome(bool succeeded, GError **error)
{
    g_assert(succeeded == !*error);
    g_assert(succeeded || *(*error)->message);
    g_clear_error(error);
    return succeeded;
}
