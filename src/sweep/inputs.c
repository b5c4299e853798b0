#include "sweep/inputs.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <zlib.h>

static const char no_file[] = "none";

char *sweep_path_escape(const char *path)
{
    return g_uri_escape_string(path, G_URI_RESERVED_CHARS_ALLOWED_IN_PATH " ", TRUE);
}

char *sweep_path_unescape(const char *escaped)
{
    return g_uri_unescape_string(escaped, NULL);
}

static char *read_stamp(const char *path, off_t bytes)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return g_strdup("unreadable");
    uLong checksum = 0;
    unsigned char chunk[64 * 1024];
    for (size_t count; (count = fread(chunk, 1, sizeof chunk, file));)
        checksum = crc32(checksum, chunk, count);
    fclose(file);
    return g_strdup_printf("%jd bytes, CRC-32 %08lx", (intmax_t)bytes, checksum);
}

/* Every run reads the same libraries, so a file is read again only once the system says that it was touched. */
static const char *stamp(const char *path)
{
    static GHashTable *known;
    if (!known)
        known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    struct stat file;
    if (stat(path, &file) != 0 || !S_ISREG(file.st_mode))
        return no_file;
    g_autofree char *version =
        g_strdup_printf("%ju %ju %jd %jd.%ld", (uintmax_t)file.st_dev, (uintmax_t)file.st_ino, (intmax_t)file.st_size,
                        (intmax_t)file.st_ctim.tv_sec, file.st_ctim.tv_nsec);
    if (!g_hash_table_contains(known, version))
        g_hash_table_insert(known, g_strdup(version), read_stamp(path, file.st_size));
    return g_hash_table_lookup(known, version);
}

/* What differs from one process or cluster node to the next. The libraries that the cache leads to are stamped. */
static bool is_transient(const char *path)
{
    static const char *const prefixes[] = {"/proc/", "/sys/", "/dev/fd/", "/dev/std", "/etc/ld.so.cache"};
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
        if (g_str_has_prefix(path, prefixes[i]))
            return true;
    return false;
}

void sweep_inputs_note(json_t *inputs, const char *path, bool output)
{
    g_autofree char *name = sweep_path_escape(path);
    if (!is_transient(path) && !json_object_get(inputs, name))
        json_object_set_new(inputs, name, output ? json_null() : json_string(stamp(path)));
}

void sweep_inputs_finish(json_t *inputs)
{
    const char *name;
    json_t *value;
    void *next;
    json_object_foreach_safe(inputs, next, name, value)
    {
        if (json_is_null(value))
            json_object_del(inputs, name);
    }
}

char *sweep_inputs_changed(json_t *inputs)
{
    const char *name;
    json_t *value;
    json_object_foreach(inputs, name, value)
    {
        g_autofree char *path = sweep_path_unescape(name);
        if (!path || is_transient(path) || g_strcmp0(stamp(path), json_string_value(value)) != 0)
            return g_strdup(name);
    }
    return NULL;
}

static int compare_words(const void *first, const void *second)
{
    return strcmp(*(char *const *)first, *(char *const *)second);
}

char *sweep_environment(void)
{
    static const char of_the_session[] =
        "^(_|PWD|OLDPWD|SHLVL|HOST|HOSTNAME|COLUMNS|LINES|DISPLAY|WINDOW|WINDOWID|STY|COLORTERM|LS_COLORS|KRB5CCNAME|"
        "XAUTHORITY|SESSION_MANAGER|INVOCATION_ID|JOURNAL_STREAM|GPG_TTY|MOTD_SHOWN|MAKEFLAGS|MAKELEVEL|MFLAGS|"
        "(TERM|TMUX|SSH_|XDG_|DBUS_|GNOME_|KONSOLE_|KITTY_|ALACRITTY_|WAYLAND_|VSCODE_|VTE_|WT_|WSL_|SLURM|SBATCH_)\\w*"
        ")=";
    g_autoptr(GRegex) ignored = g_regex_new(of_the_session, G_REGEX_RAW, 0, NULL);
    g_auto(GStrv) variables = g_get_environ();
    qsort(variables, g_strv_length(variables), sizeof *variables, compare_words);
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    for (char **variable = variables; *variable; variable++)
        if (!g_regex_match(ignored, *variable, 0, NULL))
            g_checksum_update(checksum, (const guchar *)*variable, (gssize)strlen(*variable) + 1);
    return g_strdup(g_checksum_get_string(checksum));
}
