#include "rank/runtime/queue.h"

#include "base/prefetch.h"
#include "rank/runtime/carrier.h"
#include "rank/runtime/fingerprint.h"
#include "rank/runtime/repeats.h"
#include "rank/runtime/state.h"

#include <string.h>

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
            runtime->queue.on_completion((const completion_t *)(mail + 1));
        next += sizeof *mail + channel_padded(mail->bytes);
    }
}

void queue_stop(void)
{
    channel_t *channel = runtime->channel;
    do {
        carrier_stop();
        prefetch(runtime, offsetof(runtime_t, stopwatch.last_gaps));
        take_mail(channel);
    } while (channel->more_mail);
    runtime->queue.reply = channel->reply;
    runtime->queue.allowance = channel->allowance;
    runtime->polls.leased = 0;
    runtime->queue.bytes = runtime->queue.handed_over = 0;
    carrier_run_on();
    stopwatch_note_stop();
}

const allowance_t *queue_allowance(void)
{
    if (runtime->channel->is_revoked)
        runtime->queue.allowance = (allowance_t){0};
    return &runtime->queue.allowance;
}

void queue_count_call_behind(void)
{
    _Atomic uint32_t *calls = &runtime->channel->calls_behind;
    atomic_store_explicit(calls, *calls + 1, memory_order_relaxed);
}

static bool must_stop(const command_t *command)
{
    if (command->flags & FLAG_AWAITED)
        return true;
    return !command_has(command->kind, TRAIT_HOUSEKEEPING | TRAIT_PASSES_TIME) &&
           --runtime->queue.allowance.commands_ahead < 0;
}

/* A fiber can make the copy that the engine will keep. That spares another, and the pages of its queue. */
static bool hand_over(queue_record_t *record, const void *data)
{
    const int64_t least_bytes = 128, bytes = record->command.data_bytes;
    void *kept = runtime->fiber && bytes >= least_bytes ? runtime->fiber->allocate(bytes) : NULL;
    if (!kept)
        return false;
    record->data_address = (uintptr_t)memcpy(kept, data, bytes) | HANDED_OVER;
    runtime->queue.handed_over += channel_padded(bytes);
    return true;
}

void queue_send(const command_t *command, const int64_t *list, const void *data)
{
    channel_t *channel = runtime->channel;
    if (queue_allowance()->is_behind) {
        if (repeats_follow(command)) {
            notes_skip();
            return;
        }
        runtime->queue.allowance = (allowance_t){0};
    }
    if (runtime->queue.allowance.wants_fingerprint && command->flags & FLAG_AWAITED)
        channel->fingerprint = fingerprint_of_caller(runtime->current.return_address);

    int64_t list_bytes = command->list_count * (int64_t)sizeof *list, data_bytes = command->data_bytes;
    bool by_reference = list_bytes + data_bytes > MAX_INLINE_BYTES;
    int64_t bytes = (int64_t)sizeof(queue_record_t) + (by_reference ? 0 : list_bytes + channel_padded(data_bytes));
    if (runtime->queue.bytes + runtime->queue.handed_over + bytes > QUEUE_BYTES)
        queue_stop();

    if (runtime->notes)
        notes_mark(command);
    queue_record_t *record = (queue_record_t *)(channel->queue + runtime->queue.bytes);
    record->command = *command;
    record->list_address = by_reference && list_bytes ? (uintptr_t)list : 0;
    record->data_address = by_reference && data_bytes ? (uintptr_t)data : 0;
    if (list_bytes && !by_reference)
        memcpy(record + 1, list, list_bytes);
    if (data_bytes && !by_reference && hand_over(record, data))
        bytes -= channel_padded(data_bytes);
    else if (data_bytes && !by_reference)
        copy((char *)(record + 1) + list_bytes, data, data_bytes);
    runtime->queue.bytes += bytes;
    atomic_store_explicit(&channel->queued, runtime->queue.bytes, memory_order_release);
    if (by_reference || must_stop(command))
        queue_stop();
}
