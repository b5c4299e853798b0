#include "report/page.h"

#include "base/output.h"
#include "config.h"

static const char style[] = {
#include "src/report/page.css.inc"
};
static const char helpers[] = {
#include "src/report/page.js.inc"
};
static const char table_script[] = {
#include "src/report/table.js.inc"
};

/* The rest is for d3, the scripts and the title. */
enum { MOST_DATA_BYTES = 19500000 };
static const size_t DATA_FLAGS = JSON_COMPACT | JSON_REAL_PRECISION(12);

json_t *page_text(const char *text)
{
    g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : NULL;
    return valid ? json_string(valid) : json_null();
}

json_t *page_pack(const GString *bytes)
{
    const int quick_level = 3;
    uLongf length = compressBound(bytes->len);
    g_autofree Bytef *deflated = g_malloc(length);
    if (compress2(deflated, &length, (const Bytef *)bytes->str, bytes->len, quick_level) != Z_OK)
        length = 0;
    g_autofree char *text = g_base64_encode(deflated, length);
    return json_string_nocheck(text);
}

static char *read_d3(GError **error)
{
    char *d3 = NULL;
    if (!g_file_get_contents(D3_PATH, &d3, NULL, NULL))
        (void)refuse(error, "a page needs %s, which cannot be read: install the package libjs-d3", D3_PATH);
    return d3;
}

bool page_check(const char *path, GError **error)
{
    g_autofree char *d3 = read_d3(error);
    return d3 && output_check(path, error);
}

/* In JSON a `<` can only be inside a string. Without any, no string can end the element that holds the data. */
static int append_data(const char *text, size_t length, void *html)
{
    for (size_t i = 0; i < length; i++) {
        if (text[i] == '<')
            g_string_append(html, "\\u003c");
        else
            g_string_append_c(html, text[i]);
    }
    return 0;
}

bool page_fits(const json_t *data)
{
    g_autoptr(GString) text = g_string_new(NULL);
    json_dump_callback(data, append_data, text, DATA_FLAGS);
    return text->len <= MOST_DATA_BYTES;
}

bool page_write(const char *path, const char *title, const char *script, const json_t *data, GError **error)
{
    g_autofree char *d3 = read_d3(error);
    if (!d3)
        return false;
    g_autofree char *valid_title = g_utf8_make_valid(title, -1);
    g_autofree char *escaped_title = g_markup_escape_text(valid_title, -1);
    g_autoptr(GString) html = g_string_new(NULL);
    g_string_printf(html,
                    "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
                    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                    "<meta http-equiv=\"Content-Security-Policy\" "
                    "content=\"default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'\">\n"
                    "<title>%s</title>\n<style>\n%s</style>\n<body>\n<main></main>\n"
                    "<noscript>This page needs JavaScript.</noscript>\n"
                    "<script type=\"application/json\" id=\"data\">",
                    escaped_title, style);
    json_dump_callback(data, append_data, html, DATA_FLAGS);
    g_string_append_printf(
        html,
        "</script>\n<!-- D3.js, by Michael Bostock, under the BSD 3-clause licence: d3js.org -->\n"
        "<script>\n%s\n</script>\n<script>\n%s%s</script>\n<script>\n%s</script>\n</body>\n</html>\n",
        d3, helpers, table_script, script);
    return output_write(path, html, error);
}
