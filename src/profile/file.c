/* Profile files: `key = value` lines under optional [section] headings, after an optional `inherit = NAME|FILE`
 * and any `include = NAME|FILE` or `costs = round`. Rules that end in `;` go on in the next line. */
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

/* Applies a parent or a part, which ships in `shipped_folder`. */
static bool load_other(loader_t loader, const lines_t *lines, const char *what, const char *shipped_folder,
                       const char *name, GError **error)
{
    if (++loader.depth > MAX_INHERITANCE)
        return lines_refuse(lines, error, "profiles inherit in a circle, or more than %d deep", MAX_INHERITANCE);
    g_autofree char *folder = g_path_get_dirname(lines_path(lines));
    g_autofree char *path = shipped_find(what, name, folder, shipped_folder, ".ini", error);
    return path ? load_file(loader, path, error) : lines_locate(lines, error);
}

/* The next line that is no comment. */
static char *next_line(lines_t *lines, GError **error)
{
    char *line = lines_next(lines, error);
    while (line && line[0] == ';')
        line = lines_next(lines, error);
    return line;
}

/* Each line of a list of rules is tried by itself first, so that an error names the line that has it. */
static bool set_key(profile_t *profile, lines_t *lines, const char *name, const char *value, GError **error)
{
    const profile_key_t *key = profile_find_key(name, NULL);
    g_autoptr(GString) whole = g_string_new(NULL);
    GError *failure = NULL;
    while (value) {
        if (!profile_set(profile, name, value, error))
            return lines_locate(lines, error);
        g_string_append(whole, value);
        value = key->type == KEY_RULES && g_str_has_suffix(value, ";") ? next_line(lines, &failure) : NULL;
    }
    if (failure) {
        g_propagate_error(error, failure);
        return false;
    }
    return profile_set(profile, name, whole->str, error) || lines_locate(lines, error);
}

typedef struct {
    char *section;
    GHashTable *seen; /* each key that the file has set, and its line */
    bool is_round;    /* its costs are round figures */
    bool has_base;    /* it has inherited or included */
} file_t;

static void file_clear(file_t *file)
{
    g_free(file->section);
    g_hash_table_unref(file->seen);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(file_t, file_clear)

static bool assign(loader_t loader, lines_t *lines, file_t *file, char *line, GError **error)
{
    char *equals = strchr(line, '='), *condition = strstr(line, " if ");
    if (condition && (!equals || condition < equals))
        return lines_refuse(lines, error, "a rule without a key: a list goes on only after a line that ends in ';'");
    if (!equals)
        return lines_refuse(lines, error, "expected 'key = value' or '[section]'");
    *equals = '\0';
    const char *key = g_strstrip(line), *value = g_strstrip(equals + 1);

    bool past_head = file->section || g_hash_table_size(file->seen);
    if (strcmp(key, "inherit") == 0) {
        if (past_head || file->has_base)
            return lines_refuse(lines, error, "'inherit' must come first, and once");
        file->has_base = true;
        return load_other(loader, lines, "profile", loader.shipped_folder, value, error);
    }
    if (strcmp(key, "include") == 0) {
        if (past_head)
            return lines_refuse(lines, error, "'include' must come before all keys and sections");
        file->has_base = true;
        g_autofree char *parts = g_build_filename(loader.shipped_folder, "parts", NULL);
        return load_other(loader, lines, "part", parts, value, error);
    }
    if (strcmp(key, "costs") == 0 && !past_head) {
        file->is_round = true;
        return strcmp(value, "round") == 0 || lines_refuse(lines, error, "expected 'costs = round'");
    }
    char *name = file->section && !strchr(key, '.') ? g_strconcat(file->section, ".", key, NULL) : g_strdup(key);
    int earlier = GPOINTER_TO_INT(g_hash_table_lookup(file->seen, name));
    g_hash_table_replace(file->seen, name, GINT_TO_POINTER(lines_number(lines)));
    if (earlier)
        return lines_refuse(lines, error, "%s is already set on line %d", name, earlier);
    const profile_key_t *found = profile_find_key(name, NULL);
    unsigned of_storage = found ? profile_storage_bit(found) : 0;
    loader.profile->is_calibrated |=
        !file->is_round && !of_storage && found && (found->type == KEY_TIME || found->type == KEY_BANDWIDTH);
    bool is_set = set_key(loader.profile, lines, name, value, error);
    loader.profile->round_storage |= file->is_round ? of_storage : 0;
    return is_set;
}

static bool load_file(loader_t loader, const char *path, GError **error)
{
    g_autoptr(lines_t) lines = lines_open(path, error);
    if (!lines)
        return false;
    g_auto(file_t) file = {.seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    GError *failure = NULL;
    for (char *line; (line = next_line(lines, &failure));) {
        if (line[0] == '[' && g_str_has_suffix(line, "]")) {
            g_free(file.section);
            file.section = g_strstrip(g_strndup(line + 1, strlen(line) - 2));
        } else if (!assign(loader, lines, &file, line, error)) {
            return false;
        }
    }
    if (failure) {
        g_propagate_error(error, failure);
        return false;
    }
    /* It may be what a failed copy has left, and would predict a library that costs nothing. */
    return file.has_base || g_hash_table_size(file.seen) > 0 ||
           refuse(error, "%s: it sets no key; if you mean the defaults, write 'inherit = ideal'", path);
}

bool profile_load(profile_t *profile, const char *name, const char *shipped_folder, GError **error)
{
    g_autofree char *path = shipped_find("profile", name, NULL, shipped_folder, ".ini", error);
    return path && load_file((loader_t){profile, shipped_folder, 0}, path, error);
}
