#include "platform/hostlist.h"

#include <stdio.h>
#include <string.h>

#define BLANKS " \t"
#define SEPARATORS "," BLANKS

enum { MAX_DIGITS = 18 };

typedef struct {
    guint64 low, high;
    int width;
} range_t;

size_t hostlist_span(const char *list, const char *separators)
{
    const char *at = list;
    for (bool is_inside = false; *at && (is_inside || !strchr(separators, *at)); at++)
        is_inside = *at == '[' || (is_inside && *at != ']');
    return at - list;
}

/* Returns its number of digits, or 0 if there is none. */
static int read_number(const char **at, guint64 *number_p)
{
    *at += strspn(*at, BLANKS);
    size_t digits = strspn(*at, G_CSET_DIGITS);
    *number_p = g_ascii_strtoull(*at, NULL, 10);
    *at += digits + strspn(*at + digits, BLANKS);
    return digits <= MAX_DIGITS ? (int)digits : 0;
}

/* From the bracket or comma before a range to that after it. */
static bool read_range(const char **at, range_t *range)
{
    ++*at;
    range->width = read_number(at, &range->low);
    range->high = range->low;
    if (**at == '-') {
        ++*at;
        if (!read_number(at, &range->high))
            return false;
    }
    return range->width && range->low <= range->high && (**at == ',' || **at == ']');
}

/* Checks an item, and adds the number of its names to *count_p. */
static bool count_names(const char *item, const char *end, double *count_p, GError **error)
{
    int shown = (int)MIN(end - item, 64);
    double count = 1;
    size_t longest = 0;
    for (const char *at = item; at < end; at++) {
        if (*at == ']')
            return refuse(error, "'%.*s' closes a bracket that it has not opened", shown, item);
        double numbers = *at != '[';
        int widest = 1;
        for (bool is_inside = *at == '['; is_inside; is_inside = *at == ',') {
            range_t range;
            if (!read_range(&at, &range))
                return refuse(error, "'%.*s' must have numbers and rising ranges in closed brackets, as in n[01-16,20]",
                              shown, item);
            numbers += (double)(range.high - range.low + 1);
            widest = MAX(widest, snprintf(NULL, 0, "%0*" G_GUINT64_FORMAT, range.width, range.high));
        }
        count *= numbers;
        longest += widest;
    }
    *count_p += count;
    return longest <= HOSTLIST_MAX_NAME_BYTES ||
           refuse(error, "a name in '%.*s' is longer than the limit of %d bytes", shown, item, HOSTLIST_MAX_NAME_BYTES);
}

typedef struct {
    hostlist_visitor_t visit;
    void *context;
    GError **error;
    const char *end; /* of the item */
    char name[HOSTLIST_MAX_NAME_BYTES + 1];
} expansion_t;

/* The name has `length` bytes so far, and goes on as the item does from `at`. */
static bool expand(expansion_t *expansion, size_t length, const char *at)
{
    char *name = expansion->name;
    while (at < expansion->end && *at != '[')
        name[length++] = *at++;
    name[length] = '\0';
    if (at == expansion->end)
        return expansion->visit(expansion->context, name, expansion->error);
    const char *rest = strchr(at, ']') + 1;
    for (range_t range; *at != ']' && read_range(&at, &range);) {
        for (guint64 number = range.low; number <= range.high; number++) {
            int digits =
                snprintf(name + length, sizeof expansion->name - length, "%0*" G_GUINT64_FORMAT, range.width, number);
            if (!expand(expansion, length + digits, rest))
                return false;
        }
    }
    return true;
}

/* Moves to the next item after *end_p, and is NULL if there is none. */
static const char *next_item(const char **end_p)
{
    const char *item = *end_p + strspn(*end_p, SEPARATORS);
    *end_p = item + hostlist_span(item, SEPARATORS);
    return *item ? item : NULL;
}

bool hostlist_expand(const char *list, int most, hostlist_visitor_t visit, void *context, GError **error)
{
    double count = 0;
    for (const char *end = list, *item; (item = next_item(&end));) {
        if (!count_names(item, end, &count, error))
            return false;
        if (count > most)
            return refuse(error, "'%.64s' has more names than the limit of %d", list, most);
    }
    expansion_t expansion = {.visit = visit, .context = context, .error = error, .end = list};
    for (const char *item; (item = next_item(&expansion.end));)
        if (!expand(&expansion, 0, item))
            return false;
    return true;
}
