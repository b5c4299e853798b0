#include "report/longest_waits.h"

void longest_waits_note(longest_waits_t *waits, const record_t *record, const site_t *site)
{
    for (wait_t cause = 0; record->waited && !record->outside && cause < WAIT_COUNT; cause++) {
        single_wait_t *list = waits->of[cause];
        int place = LONGEST_WAITS_PER_CAUSE - 1;
        if (record->waits[cause] <= list[place].length)
            continue;
        for (; place > 0 && list[place - 1].length < record->waits[cause]; place--)
            list[place] = list[place - 1];
        list[place] = (single_wait_t){.length = record->waits[cause],
                                      .began = record->began,
                                      .ended = record->ended,
                                      .cause = cause,
                                      .rank = record->rank,
                                      .site = site->index,
                                      .culprit = record_culprit(record, cause),
                                      .holder = cause == WAIT_LOCK ? record_holder(record) : NO_RANK};
    }
}

static int compare_waits(const void *left, const void *right)
{
    const single_wait_t *a = left, *b = right;
    return (a->length < b->length) - (a->length > b->length);
}

static json_t *rank_or_null(int rank)
{
    return rank == NO_RANK ? json_null() : json_integer(rank);
}

json_t *longest_waits_list(const longest_waits_t *waits)
{
    g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(single_wait_t));
    g_array_sort(g_array_append_vals(all, waits->of, WAIT_COUNT * LONGEST_WAITS_PER_CAUSE), compare_waits);
    json_t *array = json_array();
    for (guint i = 0; i < all->len && g_array_index(all, single_wait_t, i).length > 0; i++) {
        const single_wait_t *wait = &g_array_index(all, single_wait_t, i);
        json_array_append_new(array, json_pack("{si ss sf sf sf si so so}", "rank", wait->rank, "part",
                                               wait_name(wait->cause), "seconds", simtime_to_seconds(wait->length),
                                               "start_seconds", simtime_to_seconds(wait->began), "end_seconds",
                                               simtime_to_seconds(wait->ended), "site", wait->site, "waited_for",
                                               rank_or_null(wait->culprit), "holder", rank_or_null(wait->holder)));
    }
    return array;
}
