#include "report/run_page.h"

#include "base/words.h"

static const char script[] = {
#include "src/report/report.js.inc"
};
static const char timeline_script[] = {
#include "src/report/timeline.js.inc"
};

enum { MOST_SITES = 1000, MOST_OTHERS = 100 };

/* Links that a background job shares have as many places again. */
static void shorten(json_t *data, const char *name, size_t most)
{
    const json_t *all = field(data, name);
    json_t *kept = json_array();
    size_t listed[2] = {0};
    for (size_t i = 0; i < json_array_size(all); i++) {
        json_t *item = json_array_get(all, i);
        if (listed[field_number(item, "background_bytes") > 0 && field_number(item, "bytes") > 0]++ < most)
            json_array_append(kept, item);
    }
    json_object_set_new(data, name, kept);
}

bool run_page_write(const char *path, json_t *document, GError **error)
{
    g_autoptr(json_t) data = json_copy(document);
    json_object_del(data, "per_rank");
    shorten(data, "sites", MOST_SITES);
    shorten(data, "windows", MOST_SITES);
    shorten(data, "locks", MOST_OTHERS);
    shorten(data, "links", MOST_OTHERS);
    shorten(data, "nics", MOST_OTHERS);
    g_auto(GStrv) words = field_texts(document, "command");
    g_autofree char *command = words_quote(words);
    json_object_set_new(data, "command_line", page_text(command));
    g_autofree char *title = g_strconcat(command, " - rmasim", NULL);
    g_autofree char *scripts = g_strconcat(timeline_script, script, NULL);
    return page_write(path, title, scripts, data, error);
}
