#include "live/queue.h"

#include "engine/validate.h"

bool queue_take(const char *queue, int64_t queued, int64_t *position, queue_record_t *record_p, order_t *order_p)
{
    if (queued > QUEUE_BYTES || queued < *position + (int64_t)sizeof *record_p)
        return false;
    memcpy(record_p, queue + *position, sizeof *record_p);
    const command_t *command = &record_p->command;
    if (command->list_count < 0 || command->list_count > MAX_COMMAND_BYTES || command->data_bytes < 0 ||
        command->data_bytes > MAX_COMMAND_BYTES)
        return false;

    int64_t list_bytes = record_p->list_address ? 0 : command->list_count * (int64_t)sizeof(int64_t);
    int64_t data_bytes = record_p->data_address ? 0 : command->data_bytes;
    int64_t start = *position + (int64_t)sizeof *record_p, end = start + list_bytes + channel_padded(data_bytes);
    if (end > queued)
        return false;
    order_p->command = *command;
    order_p->list = list_bytes ? g_memdup2(queue + start, list_bytes) : NULL;
    order_p->data = data_bytes ? g_memdup2(queue + start + list_bytes, data_bytes) : NULL;
    *position = end;
    return true;
}

bool queue_has_posted(const char *queue, int64_t queued, int64_t position)
{
    queue_record_t record;
    for (order_t order; queue_take(queue, queued, &position, &record, &order);) {
        g_free(order.list);
        g_free(order.data);
        if (!(order.command.flags & FLAG_AWAITED) &&
            !command_has(order.command.kind, TRAIT_PASSES_TIME | TRAIT_HOUSEKEEPING))
            return true;
    }
    return false;
}
