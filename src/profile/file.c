/* Profile files: `key = value` lines under optional [section] headings, after an optional `inherit = NAME|FILE`. */
#include "profile/profile.h"

#include "base/lines.h"
#include "base/shipped.h"

#include <string.h>

enum { MAX_INHERITANCE = 16 };

typedef struct {
    profile_t *profile;
    const char *shipped_folder;
    int depth;
} loader_t;

static bool load_file(loader_t loader, const char *path, GError **error);

static bool inherit(loader_t loader, const lines_t *lines, const char *name, GError **error)
{
    if (++loader.depth > MAX_INHERITANCE)
        return lines_refuse(lines, error, "profiles inherit in a circle, or more than %d deep", MAX_INHERITANCE);
    g_autofree char *folder = g_path_get_dirname(lines_path(lines));
    g_autofree char *path = shipped_find("profile", name, folder, loader.shipped_folder, ".ini", error);
    return path ? load_file(loader, path, error) : lines_locate(lines, error);
}

/* `seen` maps each key that the file has set to its line. */
static bool assign(loader_t loader, const lines_t *lines, const char *section, char *line, GHashTable *seen,
                   GError **error)
{
    char *equals = strchr(line, '=');
    if (!equals)
        return lines_refuse(lines, error, "expected 'key = value' or '[section]'");
    *equals = '\0';
    const char *key = g_strstrip(line), *value = g_strstrip(equals + 1);

    if (strcmp(key, "inherit") == 0) {
        if (section || g_hash_table_size(seen))
            return lines_refuse(lines, error, "'inherit' must come first, and once");
        g_hash_table_add(seen, g_strdup(key));
        return inherit(loader, lines, value, error);
    }
    char *name = section && !strchr(key, '.') ? g_strconcat(section, ".", key, NULL) : g_strdup(key);
    int earlier = GPOINTER_TO_INT(g_hash_table_lookup(seen, name));
    g_hash_table_replace(seen, name, GINT_TO_POINTER(lines_number(lines)));
    if (earlier)
        return lines_refuse(lines, error, "%s is already set on line %d", name, earlier);
    return profile_set(loader.profile, name, value, error) || lines_locate(lines, error);
}

static bool load_file(loader_t loader, const char *path, GError **error)
{
    g_autoptr(lines_t) lines = lines_open(path, error);
    if (!lines)
        return false;
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autofree char *section = NULL;
    GError *failure = NULL;
    for (char *line; (line = lines_next(lines, &failure));) {
        if (line[0] == ';')
            continue;
        if (line[0] == '[' && g_str_has_suffix(line, "]")) {
            g_free(section);
            section = g_strstrip(g_strndup(line + 1, strlen(line) - 2));
        } else if (!assign(loader, lines, section, line, seen, error)) {
            return false;
        }
    }
    if (failure) {
        g_propagate_error(error, failure);
        return false;
    }
    /* It may be what a failed copy has left, and would predict a library that costs nothing. */
    return g_hash_table_size(seen) > 0 ||
           refuse(error, "%s: it sets no key; if you mean the defaults, write 'inherit = ideal'", path);
}

bool profile_load(profile_t *profile, const char *name, const char *shipped_folder, GError **error)
{
    g_autofree char *path = shipped_find("profile", name, NULL, shipped_folder, ".ini", error);
    return path && load_file((loader_t){profile, shipped_folder, 0}, path, error);
}
