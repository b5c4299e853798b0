#include "base/installation.h"

#include <glib.h>
#include <stdbool.h>

static const char *given_program;

void installation_set_program(const char *path)
{
    given_program = path;
}

char *installation_program(void)
{
    return given_program ? g_strdup(given_program) : g_file_read_link("/proc/self/exe", NULL);
}

/* Beside the program first, so that a build tree or a moved installation uses its own files. The command is in bin/,
 * and tests are in a folder of tests/. */
static char *own_path(const char *beside, const char *installed, const char *name)
{
    g_autofree char *program = installation_program();
    g_autofree char *folder = g_path_get_dirname(program ? program : ".");
    g_autofree char *parent = g_path_get_dirname(folder);
    bool is_test = g_str_has_suffix(parent, "/tests") && !g_str_has_suffix(folder, "/bin");
    g_autofree char *path = g_build_filename(parent, is_test ? ".." : "", beside, name, NULL);
    return g_file_test(path, G_FILE_TEST_EXISTS) ? g_steal_pointer(&path) : g_build_filename(installed, name, NULL);
}

char *installation_library_path(const char *name)
{
    return own_path("lib/rmasim", PKGLIBDIR, name);
}

char *installation_data_path(const char *name)
{
    return own_path("share/rmasim", PKGDATADIR, name);
}
