#include "platform/hostfile.h"

#include "platform/hostlist.h"

#include <string.h>

#define BLANKS " \t"

enum { NO_HOST = -1 };

struct directory {
    GHashTable *exact;
    /* By names in lower case, whole and without their domains; NULL until a name is not found as it stands. */
    GHashTable *whole, *shortened;
};

directory_t *directory_new(void)
{
    directory_t *directory = g_new0(directory_t, 1);
    directory->exact = g_hash_table_new(g_str_hash, g_str_equal);
    return directory;
}

void directory_free(directory_t *directory)
{
    if (!directory)
        return;
    g_clear_pointer(&directory->shortened, g_hash_table_unref);
    g_clear_pointer(&directory->whole, g_hash_table_unref);
    g_hash_table_unref(directory->exact);
    g_free(directory);
}

void directory_add(directory_t *directory, const char *name, int host)
{
    g_hash_table_insert(directory->exact, (char *)name, GINT_TO_POINTER(host));
}

static void add_spelling(GHashTable *table, const char *name, size_t length, void *host)
{
    char *spelling = g_ascii_strdown(name, (gssize)length);
    g_hash_table_insert(table, spelling, g_hash_table_contains(table, spelling) ? GINT_TO_POINTER(NO_HOST) : host);
}

static void add_spellings(void *name, void *host, void *context)
{
    const directory_t *directory = context;
    add_spelling(directory->whole, name, strlen(name), host);
    if (strchr(name, '.'))
        add_spelling(directory->shortened, name, strcspn(name, "."), host);
}

int directory_find(directory_t *directory, const char *name)
{
    void *host;
    if (g_hash_table_lookup_extended(directory->exact, name, NULL, &host))
        return GPOINTER_TO_INT(host);
    if (!directory->whole) {
        directory->whole = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
        directory->shortened = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
        g_hash_table_foreach(directory->exact, add_spellings, directory);
    }
    g_autofree char *whole = g_ascii_strdown(name, -1);
    g_autofree char *shortened = g_strndup(whole, strcspn(whole, "."));
    bool is_found = g_hash_table_lookup_extended(directory->whole, whole, NULL, &host) ||
                    g_hash_table_lookup_extended(directory->shortened, whole, NULL, &host) ||
                    g_hash_table_lookup_extended(directory->whole, shortened, NULL, &host);
    return is_found ? GPOINTER_TO_INT(host) : NO_HOST;
}

static bool is_known(const hostfile_t *file, const char *name, size_t length)
{
    g_autofree char *part = name[length] ? g_strchomp(g_strndup(name, length)) : NULL;
    return file->hosts && g_hash_table_contains(file->hosts->exact, part ? part : name);
}

static bool visit_name(void *context, const char *name, GError **error)
{
    hostfile_t *file = context;
    if (file->entries++ == HOSTFILE_MAX_ENTRIES)
        return refuse(error, "more entries than the limit of %d", HOSTFILE_MAX_ENTRIES);
    return file->visit(file->context, name, file->ranks, error);
}

static bool parse_ranks(const char *text, int *ranks_p, GError **error)
{
    gint64 ranks;
    if (!g_ascii_string_to_signed(text + strspn(text, BLANKS), 10, 1, G_MAXINT, &ranks, NULL))
        return refuse(error, "'%.64s' is not a number of ranks from 1 up", text + strspn(text, BLANKS));
    *ranks_p = (int)ranks;
    return true;
}

/* Blanks out those of C, which Open MPI allows. */
static void drop_comments(hostfile_t *file, char *line)
{
    for (char *at = line; *at; at++) {
        if (!file->is_in_comment && at[0] == '/' && at[1] == '/') {
            *at = '\0';
            return;
        }
        if (strncmp(at, file->is_in_comment ? "*/" : "/*", 2) == 0) {
            file->is_in_comment = !file->is_in_comment;
            *at++ = ' ';
            *at = ' ';
        } else if (file->is_in_comment) {
            *at = ' ';
        }
    }
}

typedef struct {
    int slots, most_slots;
} settings_t;

static bool read_setting(hostfile_t *file, const char *key, const char *value, settings_t *settings, GError **error)
{
    static const char *const slots[] = {"slots", "cpu", "count", NULL};
    static const char *const most_slots[] = {"max_slots", "slots_max", "max_cpu", "cpu_max",
                                             "max_count", "count_max", NULL};
    static const char *const idle[] = {"user", "username", "user_name", "port", "binding", "ifhn", NULL};
    g_autofree char *word = g_strdelimit(g_ascii_strdown(key, -1), "-", '_');
    if (g_strv_contains(idle, word))
        return true;
    bool is_most = g_strv_contains(most_slots, word), is_of_torque = g_str_equal(word, "np");
    if (!is_most && !is_of_torque && !g_strv_contains(slots, word))
        return refuse(error, "unknown setting '%.64s': expected slots=RANKS", key);
    file->is_of_open_mpi |= !is_of_torque;
    int *ranks_p = is_most ? &settings->most_slots : &settings->slots;
    return *ranks_p ? refuse(error, "'%s' is given twice", key) : parse_ranks(value, ranks_p, error);
}

/* Reads each KEY=VALUE, and cuts them off the line. Gives 0 ranks if they say none. */
static bool read_settings(hostfile_t *file, char *line, int *ranks_p, GError **error)
{
    settings_t settings = {0};
    for (char *key = line + strlen(line), *equals; (equals = memrchr(line, '=', key - line));) {
        *equals = '\0';
        key = equals;
        while (key > line && g_ascii_isspace(key[-1]))
            *--key = '\0';
        while (key > line && !g_ascii_isspace(key[-1]))
            key--;
        if (key == line)
            return refuse(error, "expected the name of a host before '%.64s='", key);
        if (!read_setting(file, key, g_strchomp(equals + 1), &settings, error))
            return false;
        *key = '\0';
    }
    *ranks_p = settings.slots ? settings.slots : settings.most_slots;
    return true;
}

/* [USER@]NAMES[:RANKS], or with * for the colon. `ranks` are those of the line's settings. */
static bool read_item(hostfile_t *file, char *item, int ranks, GError **error)
{
    file->ranks = ranks;
    char *mark = strrchr(item, ':') ? strrchr(item, ':') : strrchr(item, '*');
    if (mark && !is_known(file, item, strlen(item))) {
        if (ranks)
            return refuse(error, "'%.300s' has its number of ranks twice", item);
        if (!parse_ranks(mark + 1, &file->ranks, error))
            return false;
        *mark = '\0';
    }
    g_strchomp(item);
    if (is_known(file, item, strlen(item)))
        return visit_name(file, item, error);
    item = strchr(item, '@') ? strchr(item, '@') + 1 : item;
    if (!*item || item[hostlist_span(item, BLANKS)])
        return refuse(error, "'%.300s' is not a host: expected HOST, HOST:RANKS or HOST slots=RANKS", item);
    return hostlist_expand(item, HOSTFILE_MAX_ENTRIES, visit_name, file, error);
}

bool hostfile_read_line(hostfile_t *file, char *line, GError **error)
{
    const char *colon = strrchr(line, ':');
    if (!file->is_in_comment &&
        (is_known(file, line, strlen(line)) || (colon && !strpbrk(colon, ",=/") && is_known(file, line, colon - line))))
        return read_item(file, line, 0, error);

    drop_comments(file, line);
    if (g_ascii_strncasecmp(g_strstrip(line), "rank ", 5) == 0)
        return refuse(error, "this is a rankfile, which binds ranks to cores: list each rank's host on a line instead");
    int ranks;
    if (!read_settings(file, line, &ranks, error))
        return false;
    for (char *item = line, *next; *item; item = next) {
        next = item + hostlist_span(item, ",");
        if (*next)
            *next++ = '\0';
        if (*g_strstrip(item) && !read_item(file, item, ranks, error))
            return false;
    }
    return true;
}
