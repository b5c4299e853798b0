#include "report/run_page.h"

#include "base/words.h"

static const char *const scripts[] = {(const char[]){
#include "src/report/run.js.inc"
                                      },
                                      (const char[]){
#include "src/report/plot.js.inc"
                                      },
                                      (const char[]){
#include "src/report/history.js.inc"
                                      },
                                      (const char[]){
#include "src/report/timeline.js.inc"
                                      },
                                      (const char[]){
#include "src/report/rank.js.inc"
                                      },
                                      (const char[]){
#include "src/report/sites.js.inc"
                                      },
                                      (const char[]){
#include "src/report/network.js.inc"
                                      },
                                      (const char[]){
#include "src/report/report.js.inc"
                                      },
                                      NULL};

enum { MOST_SITES = 1000, MOST_OTHERS = 100, RANKS_PER_CHUNK = 1024, RANK_DIGITS = 4 };

/* Links that a background job shares have as many places again. */
static void shorten(json_t *data, const char *name, size_t most)
{
    const json_t *all = field(data, name);
    json_t *kept = json_array();
    size_t listed[2] = {0};
    for (size_t i = 0; i < json_array_size(all); i++) {
        json_t *item = json_array_get(all, i);
        if (listed[field(item, "tier") && field_number(item, "background_bytes") > 0 &&
                   field_number(item, "bytes") > 0]++ < most)
            json_array_append(kept, item);
    }
    json_object_set_new(data, name, kept);
}

/* The same columns, from that rank on for the length of a chunk. */
static json_t *slice_columns(json_t *columns, size_t first)
{
    json_t *slice = json_is_object(columns) ? json_object() : json_array(), *column;
    for (size_t i = first; i < MIN(json_array_size(columns), first + RANKS_PER_CHUNK); i++)
        json_array_append(slice, json_array_get(columns, i));
    const char *name;
    json_object_foreach(columns, name, column)
    {
        json_object_set_new(slice, name, slice_columns(column, first));
    }
    return slice;
}

static void pack_ranks(json_t *data, json_t *columns, int digits)
{
    if (!columns)
        return;
    json_t *chunks = json_array();
    for (size_t first = 0; first < json_array_size(field(columns, "host")); first += RANKS_PER_CHUNK) {
        g_autoptr(json_t) slice = slice_columns(columns, first);
        g_autoptr(GString) text = fields_dump(slice, JSON_COMPACT | JSON_REAL_PRECISION(digits));
        json_array_append_new(chunks, page_pack(text));
    }
    json_object_set_new(data, "per_rank", json_pack("{si so}", "ranks_per_chunk", RANKS_PER_CHUNK, "chunks", chunks));
}

static void leave_out(json_t *data, const char *name)
{
    json_t *caveats = json_copy(field(data, "caveats"));
    if (json_object_del(data, name) == 0)
        json_array_append_new(caveats, json_sprintf("To stay under 20 MB, this page leaves out the JSON's %s.", name));
    json_object_set_new(data, "caveats", caveats);
}

/* Gives up detail, the least missed first. The timeline keeps within its own share. */
static void make_fit(json_t *data, json_t *document)
{
    for (size_t most = MOST_SITES / 2; !page_fits(data) && most >= MOST_OTHERS; most /= 2)
        shorten(data, "sites", most);
    if (!page_fits(data))
        pack_ranks(data, field(document, "per_rank"), RANK_DIGITS / 2);
    for (const char *const *name = (const char *const[]){"per_rank", "timeline", NULL}; *name; name++)
        if (!page_fits(data))
            leave_out(data, *name);
}

bool run_page_write(const char *path, json_t *document, GError **error)
{
    g_autoptr(json_t) data = json_copy(document);
    g_auto(GStrv) words = field_texts(document, "command");
    g_autofree char *command = words_quote(words);
    json_object_set_new(data, "command_line", page_text(command));
    json_object_set_new(data, "site_count", json_integer((json_int_t)json_array_size(field(data, "sites"))));
    shorten(data, "sites", MOST_SITES);
    shorten(data, "windows", MOST_SITES);
    if (field(data, "races")) {
        json_object_set_new(data, "race_count", json_integer((json_int_t)json_array_size(field(data, "races"))));
        shorten(data, "races", MOST_OTHERS);
    }
    shorten(data, "locks", MOST_OTHERS);
    shorten(data, "links", MOST_OTHERS);
    shorten(data, "nics", MOST_OTHERS);
    pack_ranks(data, field(document, "per_rank"), RANK_DIGITS);
    if (!page_fits(data))
        make_fit(data, document);
    g_autofree char *title = g_strconcat(field(data, "partial") ? "PARTIAL: " : "", command, " - rmasim", NULL);
    g_autofree char *script = g_strjoinv("", (char **)scripts);
    return page_write(path, title, script, data, error);
}
