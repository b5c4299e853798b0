#include "rank/runtime/queue.h"

#include "rank/runtime/process.h"
#include "rank/runtime/stopwatch.h"

#include <string.h>
#include <sys/single_threaded.h>

queue_t queue;

/* One word is the usual size, and not worth a visit to libc's pages. */
static inline void copy(void *to, const void *from, int64_t bytes)
{
    if (bytes == sizeof(int64_t))
        memcpy(to, from, sizeof(int64_t));
    else
        memcpy(to, from, bytes);
}

static void take_mail(const channel_t *channel)
{
    for (const char *next = channel->mail; next < channel->mail + channel->mail_bytes;) {
        const mail_t *mail = (const mail_t *)next;
        if (mail->address)
            copy((void *)mail->address, mail + 1, mail->bytes);
        else
            queue.on_completion((const completion_t *)(mail + 1));
        next += sizeof *mail + channel_padded(mail->bytes);
    }
}

static void hand_over(channel_t *channel, int32_t standby)
{
    doorbell_t *doorbell = standby >= 0 && standby < process.ranks ? &process.doorbells[standby] : NULL;
    if (doorbell)
        atomic_store_explicit(&doorbell->relay, RELAY_OFFERED, memory_order_relaxed);
    channel->turn = TURN_STOPPED;
    if (!doorbell || channel->engine_sleeps) {
        channel->bell++;
        channel_wake(&channel->bell);
    }
    if (doorbell && standby != process.rank) {
        doorbell->rings++;
        channel_wake(&doorbell->rings);
    }
}

void queue_stop(void)
{
    static int32_t standby = NO_STANDBY;
    channel_t *channel = process.channel;
    channel->threaded = !__libc_single_threaded;
    do {
        hand_over(channel, standby);
        process_await_turn();
        standby = channel->standby;
        take_mail(channel);
    } while (channel->more_mail);
    queue.reply = channel->reply;
    queue.resumes++;
    queue.bytes = 0;
    atomic_store_explicit(&channel->turn, TURN_RUNNING, memory_order_release);
    stopwatch_note_stop();
}

void queue_send(const command_t *command, const int64_t *list, const void *data)
{
    channel_t *channel = process.channel;
    int64_t list_bytes = command->list_count * (int64_t)sizeof *list, data_bytes = command->data_bytes;
    bool by_reference = list_bytes + data_bytes > MAX_INLINE_BYTES;
    int64_t bytes = (int64_t)sizeof(queue_record_t) + (by_reference ? 0 : list_bytes + channel_padded(data_bytes));
    if (queue.bytes + bytes > QUEUE_BYTES)
        queue_stop();

    queue_record_t *record = (queue_record_t *)(channel->queue + queue.bytes);
    record->command = *command;
    record->list_address = by_reference && list_bytes ? (uintptr_t)list : 0;
    record->data_address = by_reference && data_bytes ? (uintptr_t)data : 0;
    if (list_bytes && !by_reference)
        memcpy(record + 1, list, list_bytes);
    if (data_bytes && !by_reference)
        copy((char *)(record + 1) + list_bytes, data, data_bytes);
    queue.bytes += bytes;
    atomic_store_explicit(&channel->queued, queue.bytes, memory_order_release);
    if (by_reference || (command->flags & FLAG_AWAITED))
        queue_stop();
}
