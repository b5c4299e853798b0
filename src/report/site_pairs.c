#include "report/site_pairs.h"

/* A source is "halo.c:41" or "exchange+0x1c": a file or symbol, and a position in it. */
static size_t file_length(const char *source)
{
    const char *line = strrchr(source, ':'), *offset = g_strrstr(source, "+0x");
    return offset ? (size_t)(offset - source) : line ? (size_t)(line - source) : strlen(source);
}

static guint64 position(const char *source)
{
    const char *rest = source + file_length(source);
    return *rest ? g_ascii_strtoull(rest + 1, NULL, *rest == '+' ? 16 : 10) : 0;
}

/* A group is the lines with one call in one function of one file. */
static int compare_groups(const line_t *a, const line_t *b)
{
    size_t length = file_length(a->source), other_length = file_length(b->source);
    int order = strcmp(a->call, b->call);
    order = order ? order : strcmp(a->function, b->function);
    order = order ? order : (length > other_length) - (length < other_length);
    return order ? order : strncmp(a->source, b->source, length);
}

static int compare_lines(const void *left, const void *right)
{
    const line_t *a = left, *b = right;
    guint64 here = position(a->source), there = position(b->source);
    int order = compare_groups(a, b);
    order = order ? order : (here > there) - (here < there);
    return order ? order : strcmp(a->source, b->source);
}

static bool names_functions(const json_t *sites)
{
    for (size_t i = 0; i < json_array_size(sites); i++)
        if (field(json_array_get(sites, i), "function"))
            return true;
    return false;
}

static GArray *list_lines(const json_t *sites, bool with_functions)
{
    GArray *array = g_array_new(FALSE, FALSE, sizeof(line_t));
    for (size_t i = 0; i < json_array_size(sites); i++) {
        const json_t *site = json_array_get(sites, i);
        line_t line = {.call = field_text(site, "call"),
                       .source = field_text(site, "source"),
                       .function = with_functions ? field_text(site, "function") : "",
                       .count = field_number(site, "count")};
        for (int part = 0; part < PART_COUNT; part++)
            line.seconds[part] = field_part(site, part);
        g_array_append_val(array, line);
    }
    g_array_sort(array, compare_lines);
    line_t *lines = (line_t *)array->data;
    guint distinct = 0;
    for (guint i = 0; i < array->len; i++) {
        if (!distinct || compare_lines(&lines[distinct - 1], &lines[i]) != 0) {
            lines[distinct++] = lines[i];
            continue;
        }
        lines[distinct - 1].count += lines[i].count;
        for (int part = 0; part < PART_COUNT; part++)
            lines[distinct - 1].seconds[part] += lines[i].seconds[part];
    }
    return g_array_set_size(array, distinct);
}

/* The lines that are left of a run, or of one of its groups. */
typedef struct {
    const line_t *lines;
    guint count;
} rest_t;

static rest_t take(rest_t *rest, guint count)
{
    rest_t taken = {rest->lines, count};
    if (count)
        *rest = (rest_t){rest->lines + count, rest->count - count};
    return taken;
}

static rest_t take_group(rest_t *rest, const line_t *member)
{
    guint count = 0;
    while (count < rest->count && compare_groups(&rest->lines[count], member) == 0)
        count++;
    return take(rest, count);
}

/* Below 0 if the next line is A's, and 0 if both have it. */
static int compare_heads(rest_t a, rest_t b)
{
    return !a.count ? 1 : !b.count ? -1 : compare_lines(a.lines, b.lines);
}

static void pair_group(GArray *pairs, rest_t a, rest_t b)
{
    bool goes_by_order = a.count == b.count;
    while (a.count || b.count) {
        int order = goes_by_order ? 0 : compare_heads(a, b);
        site_pair_t pair = {0};
        if (order <= 0 && a.count)
            pair.of[0] = *take(&a, 1).lines;
        if (order >= 0 && b.count)
            pair.of[1] = *take(&b, 1).lines;
        g_array_append_val(pairs, pair);
    }
}

GArray *site_pairs_find(const json_t *sites_of_a, const json_t *sites_of_b)
{
    bool with_functions = names_functions(sites_of_a) && names_functions(sites_of_b);
    g_autoptr(GArray) of_a = list_lines(sites_of_a, with_functions), of_b = list_lines(sites_of_b, with_functions);
    rest_t a = {(line_t *)of_a->data, of_a->len}, b = {(line_t *)of_b->data, of_b->len};
    GArray *pairs = g_array_new(FALSE, FALSE, sizeof(site_pair_t));
    while (a.count || b.count) {
        const line_t *next = compare_heads(a, b) <= 0 ? a.lines : b.lines;
        rest_t group_of_a = take_group(&a, next);
        pair_group(pairs, group_of_a, take_group(&b, next));
    }
    return pairs;
}
