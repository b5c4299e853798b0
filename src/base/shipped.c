#include "base/shipped.h"

#include <string.h>

static char *list_names(const char *folder, const char *suffix)
{
    g_autoptr(GDir) directory = g_dir_open(folder, 0, NULL);
    GList *sorted = NULL;
    for (const char *file; directory && (file = g_dir_read_name(directory));)
        if (g_str_has_suffix(file, suffix))
            sorted = g_list_insert_sorted(sorted, g_strndup(file, strlen(file) - strlen(suffix)), (GCompareFunc)strcmp);
    GString *text = g_string_new(NULL);
    for (GList *name = sorted; name; name = name->next)
        g_string_append_printf(text, "%s%s", name->prev ? ", " : "", (char *)name->data);
    g_list_free_full(sorted, g_free);
    return g_string_free(text, FALSE);
}

static bool is_file(const char *path)
{
    return g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_DIR);
}

char *shipped_find(const char *what, const char *name, const char *folder, const char *shipped_folder,
                   const char *suffix, GError **error)
{
    g_autofree char *own = folder && !g_path_is_absolute(name) ? g_build_filename(folder, name, NULL) : g_strdup(name);
    g_autofree char *shipped =
        g_strconcat(shipped_folder, "/", name, g_str_has_suffix(name, suffix) ? "" : suffix, NULL);
    bool ships = !strchr(name, '/') && is_file(shipped);
    /* A bare word that ships means that one, even beside a program of the same name. */
    if (ships && !(g_str_has_suffix(name, suffix) && is_file(own)))
        return g_steal_pointer(&shipped);
    if (is_file(own))
        return g_steal_pointer(&own);
    g_autofree char *names = list_names(shipped_folder, suffix);
    (void)refuse(error, "%s: no such %s file; those that ship are %s", name, what, names);
    return NULL;
}
