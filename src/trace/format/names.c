#include "trace/format/names.h"

#include <string.h>

struct names {
    GHashTable *numbers;
    GPtrArray *texts;
};

names_t *names_new(void)
{
    names_t *names = g_new(names_t, 1);
    names->numbers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    names->texts = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(names->texts, NULL);
    return names;
}

void names_free(names_t *names)
{
    g_hash_table_unref(names->numbers);
    g_ptr_array_unref(names->texts);
    g_free(names);
}

unsigned names_number(names_t *names, const char *name)
{
    unsigned number = GPOINTER_TO_UINT(g_hash_table_lookup(names->numbers, name));
    if (number || names->texts->len > MAX_SITES || strlen(name) > MAX_SITE_BYTES)
        return number;
    g_hash_table_insert(names->numbers, g_strdup(name), GUINT_TO_POINTER(names->texts->len));
    g_ptr_array_add(names->texts, g_utf8_make_valid(name, -1));
    return names->texts->len - 1;
}

const char *names_text(const names_t *names, unsigned number)
{
    return number < names->texts->len ? names->texts->pdata[number] : NULL;
}
