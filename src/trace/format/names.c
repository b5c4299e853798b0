#include "trace/format/names.h"

#include "base/error.h"

#include <string.h>

typedef struct {
    const char *text;
    const call_path_t *path;
} named_t;

struct names {
    GHashTable *numbers;
    GArray *sites; /* of named_t */
    GStringChunk *texts;
    call_paths_t *paths;
};

names_t *names_new(void)
{
    names_t *names = g_new(names_t, 1);
    *names = (names_t){g_hash_table_new(g_str_hash, g_str_equal), g_array_new(FALSE, TRUE, sizeof(named_t)),
                       g_string_chunk_new(MAX_SITE_BYTES), call_paths_new()};
    g_array_set_size(names->sites, 1);
    return names;
}

void names_free(names_t *names)
{
    g_hash_table_unref(names->numbers);
    g_array_unref(names->sites);
    g_string_chunk_free(names->texts);
    call_paths_free(names->paths);
    g_free(names);
}

static unsigned add(names_t *names, named_t site)
{
    return names->sites->len > MAX_SITES ? 0 : g_array_append_val(names->sites, site)->len - 1;
}

unsigned names_number(names_t *names, const char *name)
{
    unsigned number = GPOINTER_TO_UINT(g_hash_table_lookup(names->numbers, name));
    if (number || strlen(name) > MAX_SITE_BYTES)
        return number;
    g_autofree char *valid = g_utf8_make_valid(name, -1);
    number = add(names, (named_t){g_string_chunk_insert(names->texts, valid), NULL});
    g_hash_table_insert(names->numbers, g_string_chunk_insert(names->texts, name), GUINT_TO_POINTER(number));
    return number;
}

unsigned names_number_path(names_t *names, const frame_t *frames, int count)
{
    const call_path_t *path = call_paths_add(names->paths, frames, count);
    unsigned number = names_number(names, call_path_place(path));
    named_t *first = &g_array_index(names->sites, named_t, number);
    if (number && !first->path)
        first->path = path;
    return !number || first->path == path ? number : add(names, (named_t){first->text, path});
}

bool names_refuse(GError **error)
{
    return refuse(error, "a trace is limited to %d call sites of up to %d bytes", MAX_SITES, MAX_SITE_BYTES);
}

const char *names_text(const names_t *names, unsigned number)
{
    return number < names->sites->len ? g_array_index(names->sites, named_t, number).text : NULL;
}

const call_path_t *names_path(const names_t *names, unsigned number)
{
    return number < names->sites->len ? g_array_index(names->sites, named_t, number).path : NULL;
}
