#include "report/unnamed.h"

#include "command/callers.h"
#include "command/calls.h"
#include "report/costs.h"

#include <string.h>

enum { MOST_SPLIT_CALLS = 3, MOST_LISTED_CALLERS = 3 };

/* Of all time. A call below it is not worth a sentence. */
static const double NOTABLE = 0.02;

/* Sites that have something in common. */
typedef struct {
    unsigned call;
    const char *place;
    double time; /* in MPI */
    GPtrArray *sites;
} group_t;

static void free_group(void *group)
{
    g_ptr_array_unref(((group_t *)group)->sites);
    g_free(group);
}

static int by_falling_time(const void *left, const void *right)
{
    const group_t *a = *(group_t *const *)left, *b = *(group_t *const *)right;
    return (a->time < b->time) - (a->time > b->time);
}

/* The frame that lies so many calls out from the user's innermost, or the last one. */
static const frame_t *frame_at(const site_t *site, int depth)
{
    const frame_t *frame = call_path_user(site->path), *last = &site->path->frames[site->path->count - 1];
    return last - frame < depth ? last : frame + depth;
}

/* Groups them by their call and that frame, the costliest first. */
static GPtrArray *group_sites(const GPtrArray *sites, int depth)
{
    GPtrArray *groups = g_ptr_array_new_with_free_func(free_group);
    g_autoptr(GHashTable) known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < sites->len; i++) {
        site_t *site = sites->pdata[i];
        const char *place = frame_place(frame_at(site, depth));
        g_autofree char *key = g_strdup_printf("%u %s", site->call, place);
        group_t *group = g_hash_table_lookup(known, key);
        if (!group) {
            group = g_memdup2(&(group_t){site->call, place, 0, g_ptr_array_new()}, sizeof *group);
            g_hash_table_insert(known, g_steal_pointer(&key), group);
            g_ptr_array_add(groups, group);
        }
        group->time += parts_sum(&site->parts, PART_SOFTWARE);
        g_ptr_array_add(group->sites, site);
    }
    g_ptr_array_sort(groups, by_falling_time);
    return groups;
}

/* The innermost frames are those of libraries, and much the same on all paths. So it takes the first depth at which no
 * caller has most of the time, or else that at which the largest has least. */
static GPtrArray *split(const group_t *call, int *depth_p)
{
    GPtrArray *best = NULL;
    double largest = call->time * (1 - NOTABLE);
    for (int depth = 1; depth < MAX_UNNAMED_CALLERS && largest > call->time / 2; depth++) {
        g_autoptr(GPtrArray) callers = group_sites(call->sites, depth);
        if (callers->len == 1 || ((group_t *)callers->pdata[0])->time >= largest)
            continue;
        largest = ((group_t *)callers->pdata[0])->time;
        g_clear_pointer(&best, g_ptr_array_unref);
        best = g_steal_pointer(&callers);
        *depth_p = depth;
    }
    return best;
}

static void add_split(const group_t *call, double all_time, GPtrArray *sentences)
{
    int depth;
    g_autoptr(GPtrArray) callers = call->time > NOTABLE * all_time ? split(call, &depth) : NULL;
    if (!callers)
        return;
    GString *text = g_string_new(NULL);
    g_string_printf(text,
                    "%s at %s takes %s of all time. It has %u callers, %d frame%s further out: ", call_name(call->call),
                    call->place, costs_percent(call->time / all_time).text, callers->len, depth, depth == 1 ? "" : "s");
    for (guint i = 0; i < MIN(callers->len, MOST_LISTED_CALLERS); i++) {
        const group_t *caller = callers->pdata[i];
        g_string_append_printf(text, i ? ", %s from %s" : "%s of it comes from %s",
                               costs_percent(caller->time / call->time).text, caller->place);
    }
    g_ptr_array_add(sentences, g_string_free(g_string_append_c(text, '.'), FALSE));
}

static void explain_stripped(const GPtrArray *sites, double all_time, GPtrArray *sentences)
{
    g_autoptr(GPtrArray) calls = group_sites(sites, 0);
    const char *place = ((group_t *)calls->pdata[0])->place, *plus = strrchr(place, '+');
    g_ptr_array_add(
        sentences, g_strdup_printf("rmasim has no symbols for %.*s, so it cannot tell its own code from libraries that "
                                   "are linked into it. Its debug package (on Debian, the one that ends in -dbgsym) or "
                                   "a build with -g would give the callers' names.",
                                   (int)(plus ? (size_t)(plus - place) : strlen(place)), place));
    for (guint i = 0; i < MIN(calls->len, MOST_SPLIT_CALLS); i++)
        add_split(calls->pdata[i], all_time, sentences);
}

void unnamed_explain(const tally_t *tally, GPtrArray *sentences)
{
    const GPtrArray *all = ledger_sites(tally->ledger);
    g_autoptr(GPtrArray) stripped = g_ptr_array_new();
    double ownerless = 0, all_time = parts_sum(&tally->total, 0);
    for (guint i = 0; i < all->len; i++) {
        site_t *site = all->pdata[i];
        const frame_t *user = call_path_user(site->path);
        if (user && !user->function && !user->source && site->call != CALL_NONE)
            g_ptr_array_add(stripped, site);
        /* Libraries often leave MPI_Finalize to the program's exit. */
        if (site->path && !user && site->call != CALL_Finalize)
            ownerless += parts_sum(&site->parts, PART_SOFTWARE);
    }
    if (stripped->len)
        explain_stripped(stripped, all_time, sentences);
    if (ownerless > NOTABLE * all_time)
        g_ptr_array_add(sentences,
                        g_strdup_printf("%s of all time is in calls that were not traced back to your code, and "
                                        "have a library's line. --user-code says which code is yours. "
                                        "Python's frames need CPython 3.9 to 3.14.",
                                        costs_percent(ownerless / all_time).text));
}
