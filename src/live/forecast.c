#include "live/forecast.h"

/* Times come nearly in order, so a short search from the end sorts them well enough. */
enum { MAX_OVERTAKEN = 32, MAX_TIMES_NAMED = 3 };

static void forget(GQueue *forecast, rank_t *rank)
{
    if (g_steal_pointer(&rank->expected.link.data))
        g_queue_unlink(forecast, &rank->expected.link);
}

void forecast_add(GQueue *forecast, rank_t *rank, simtime_t time)
{
    forget(forecast, rank);
    rank->expected = (expected_t){.link.data = rank, .time = time};
    GList *before = forecast->tail;
    for (int i = 0; i < MAX_OVERTAKEN && before && ((rank_t *)before->data)->expected.time > time; i++)
        before = before->prev;
    g_queue_insert_after_link(forecast, before, &rank->expected.link);
}

rank_t *forecast_after(GQueue *forecast, rank_t *rank)
{
    forget(forecast, rank);
    rank_t *first = forecast->head ? forecast->head->data : NULL;
    /* Its answer may have come and left it waiting for another. */
    if (first && ++first->expected.times_named == MAX_TIMES_NAMED)
        forget(forecast, first);
    return first;
}
