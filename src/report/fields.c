#include "report/fields.h"

#include "base/output.h"

json_t *field(const json_t *object, const char *path)
{
    const char *dot = strchr(path, '.');
    g_autofree char *first = dot ? g_strndup(path, dot - path) : NULL;
    json_t *value = dot ? field(json_object_get(object, first), dot + 1) : json_object_get(object, path);
    return json_is_null(value) ? NULL : value;
}

double field_number(const json_t *object, const char *path)
{
    const json_t *value = field(object, path);
    if (!json_is_real(value))
        return json_number_value(value);
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    g_snprintf(text, sizeof text, "%.*g", FIELD_DIGITS, json_real_value(value));
    return strtod(text, NULL);
}

const char *field_text(const json_t *object, const char *path)
{
    const char *text = json_string_value(field(object, path));
    return text ? text : "";
}

char **field_texts(const json_t *object, const char *path)
{
    const json_t *array = field(object, path);
    g_autoptr(GStrvBuilder) texts = g_strv_builder_new();
    for (size_t i = 0; i < json_array_size(array); i++)
        if (json_is_string(json_array_get(array, i)))
            g_strv_builder_add(texts, json_string_value(json_array_get(array, i)));
    return g_strv_builder_end(texts);
}

static int append_text(const char *text, size_t length, void *string)
{
    g_string_append_len(string, text, (gssize)length);
    return 0;
}

GString *fields_dump(const json_t *value, size_t flags)
{
    GString *text = g_string_new(NULL);
    json_dump_callback(value, append_text, text, flags);
    return text;
}

bool fields_write(const char *path, const json_t *document, GError **error)
{
    g_autoptr(GString) text = fields_dump(document, JSON_INDENT(1) | JSON_REAL_PRECISION(FIELD_DIGITS));
    return output_write(path, g_string_append_c(text, '\n'), error);
}
