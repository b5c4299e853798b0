#include "report/page.h"

#include "base/output.h"
#include "config.h"

static const char style[] = {
#include "src/report/page.css.inc"
};
static const char helpers[] = {
#include "src/report/page.js.inc"
};

json_t *page_text(const char *text)
{
    g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : NULL;
    return valid ? json_string(valid) : json_null();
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
    json_dump_callback(data, append_data, html, JSON_COMPACT | JSON_REAL_PRECISION(12));
    g_string_append_printf(html,
                           "</script>\n<!-- D3.js, by Michael Bostock, under the BSD 3-clause licence: d3js.org -->\n"
                           "<script>\n%s\n</script>\n<script>\n%s</script>\n<script>\n%s</script>\n</body>\n</html>\n",
                           d3, helpers, script);
    return output_write(path, html, error);
}
