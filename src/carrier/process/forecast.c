#include "carrier/process/forecast.h"

/* Times come nearly in order, so a short search from the end sorts them well enough. */
enum { MAX_OVERTAKEN = 32, MAX_TIMES_NAMED = 3 };

static void forget(GQueue *forecast, process_t *process)
{
    if (g_steal_pointer(&process->expected.link.data))
        g_queue_unlink(forecast, &process->expected.link);
}

void forecast_add(GQueue *forecast, process_t *process, simtime_t time)
{
    forget(forecast, process);
    process->expected = (expected_t){.link.data = process, .time = time};
    GList *before = forecast->tail;
    for (int i = 0; i < MAX_OVERTAKEN && before && ((process_t *)before->data)->expected.time > time; i++)
        before = before->prev;
    g_queue_insert_after_link(forecast, before, &process->expected.link);
}

process_t *forecast_after(GQueue *forecast, process_t *process)
{
    forget(forecast, process);
    process_t *first = forecast->head ? forecast->head->data : NULL;
    /* Its answer may have come and left it waiting for another. */
    if (first && ++first->expected.times_named == MAX_TIMES_NAMED)
        forget(forecast, first);
    return first;
}
