#include "live/guesses.h"

/* A program may well read the value again once its wait is over. */
enum { TURNS_THAT_GO_ON = 4 };

static void free_order(void *argument)
{
    order_t *order = argument;
    g_free(order->list);
    g_free(order->data);
    g_free(order);
}

void guesses_clear(guesses_t *guesses)
{
    g_queue_clear_full(&guesses->waiting, free_order);
    g_queue_clear_full(&guesses->owed, free_order);
}

static void move_all(GQueue *from, GQueue *to)
{
    for (GList *link; (link = g_queue_pop_head_link(from));)
        g_queue_push_tail_link(to, link);
}

static void release(guesses_t *guesses, order_t *order_p)
{
    g_autofree order_t *head = g_queue_pop_head(&guesses->waiting);
    command_t *command = &head->command;
    if (command->flags & FLAG_GUESSED) {
        guesses->in_turn = command_is_operation(command->kind);
        guesses->polls |= command->kind == COMMAND_POLL;
        if (guesses->in_turn)
            guesses->address = command->address;
        /* The engine sees the loop of a rank that does not guess. */
        command->flags = (command->flags & ~FLAG_GUESSED) | (guesses->in_turn ? 0 : FLAG_AWAITED);
    }
    *order_p = *head;
}

bool guesses_next(guesses_t *guesses, const reply_t *reply, order_t *order_p)
{
    guesses->wrong |= guesses->polls && reply->had_news;
    if (guesses->waiting.length && (!guesses->wrong || guesses->in_turn || guesses->forced)) {
        release(guesses, order_p);
        return true;
    }
    guesses->forced = false;
    if (guesses->rank_stops) {
        if (guesses->wrong)
            guesses->turns_since_wrong = 0;
        move_all(&guesses->waiting, &guesses->owed);
        guesses->wrong = guesses->rank_stops = guesses->polls = false;
    }
    return false;
}

bool guesses_offer(guesses_t *guesses, const order_t *order)
{
    const command_t *command = &order->command;
    guesses->rank_stops = command->flags & FLAG_AWAITED;
    if (command->flags & FLAG_GUESSED) {
        if (command_is_operation(command->kind) && ++guesses->turns_since_wrong > TURNS_THAT_GO_ON) {
            guesses->turns_since_wrong = TURNS_THAT_GO_ON;
            move_all(&guesses->owed, &guesses->waiting);
        }
    } else {
        if (guesses->owed.length && command->kind != COMMAND_POLL && command->kind != COMMAND_PROBE)
            g_queue_clear_full(&guesses->owed, free_order);
        if (guesses->waiting.length == 0)
            return false;
        guesses->forced = true;
    }
    g_queue_push_tail(&guesses->waiting, g_memdup2(order, sizeof *order));
    return true;
}

void guesses_check(guesses_t *guesses, uint64_t address, const void *data, int64_t bytes)
{
    if (address != guesses->address || bytes > MAX_GUESSED_BYTES || memcmp(data, guesses->value, bytes) == 0)
        return;
    memcpy(guesses->value, data, bytes);
    guesses->wrong = true;
}
