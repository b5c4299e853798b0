#include "mpi/link_queue.h"

#include "mpi/link_process.h"
#include "mpi/link_stopwatch.h"

#include <errno.h>
#include <string.h>
#include <sys/single_threaded.h>

queue_t queue;

static void take_mail(const channel_t *channel)
{
    for (const char *next = channel->mail; next < channel->mail + channel->mail_bytes;) {
        const mail_t *mail = (const mail_t *)next;
        if (mail->address)
            memcpy((void *)mail->address, mail + 1, mail->bytes);
        else
            queue.on_completion((const completion_t *)(mail + 1));
        next += sizeof *mail + channel_padded(mail->bytes);
    }
}

void queue_stop(void)
{
    channel_t *channel = process.channel;
    int program_errno = errno;
    atomic_store_explicit(&channel->threaded, !__libc_single_threaded, memory_order_relaxed);
    do {
        channel->turn = TURN_STOPPED;
        channel->bell++;
        channel_wake(&channel->bell);
        while (channel->turn == TURN_STOPPED)
            channel_wait(&channel->turn, TURN_STOPPED, NULL);
        take_mail(channel);
    } while (channel->more_mail);
    queue.reply = channel->reply;
    queue.resumes++;
    queue.bytes = 0;
    atomic_store_explicit(&channel->turn, TURN_RUNNING, memory_order_release);
    stopwatch_note_stop();
    errno = program_errno;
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
        memcpy((char *)(record + 1) + list_bytes, data, data_bytes);
    queue.bytes += bytes;
    atomic_store_explicit(&channel->queued, queue.bytes, memory_order_release);
    if (by_reference || (command->flags & FLAG_AWAITED))
        queue_stop();
}
