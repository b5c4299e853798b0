#include "live/next.h"

#include "base/deadline.h"
#include "carrier/limits.h"
#include "live/computing.h"
#include "live/memory.h"
#include "live/queue.h"

#include <inttypes.h>

enum { MAX_SITE_NUMBER = 1 << 16 };

static bool fail_rank(live_t *live, rank_t *rank, GError **error, const char *cause)
{
    live->culprit = rank;
    g_set_error(error, RMASIM_ERROR, EXIT_FAILURE, "rank %d %s", rank->number, cause);
    return false;
}

static bool fail_damaged(live_t *live, rank_t *rank, GError **error)
{
    return fail_rank(live, rank, error, "has damaged its command queue: does it write through a wild pointer?");
}

static bool attach(live_t *live, rank_t *rank, GError **error)
{
    attached_t outcome = CARRY(rank, attach, error);
    rank->attached = outcome == ATTACHED;
    return rank->attached || (outcome == ATTACH_DAMAGED && fail_damaged(live, rank, error));
}

static bool fetch(live_t *live, rank_t *rank, uint64_t address, int64_t bytes, void **copy_p, GError **error)
{
    if (!address || !bytes)
        return true;
    *copy_p = bytes < limits_memory_bytes() ? g_try_malloc(bytes) : NULL;
    if (!*copy_p)
        return fail_rank(live, rank, error, "sends more data than rmasim has memory for");
    return memory_read(rank, (place_t){.address = address}, *copy_p, bytes) ||
           fail_rank(live, rank, error, "gives MPI a buffer that is not all in its memory");
}

static void free_order(order_t *order)
{
    g_clear_pointer(&order->list, g_free);
    g_clear_pointer(&order->data, g_free);
}

static bool learn_site(live_t *live, rank_t *rank, const order_t *order)
{
    const command_t *command = &order->command;
    if (!order->data || command->new_object <= 0 || command->new_object >= MAX_SITE_NUMBER)
        return false;
    g_autofree char *path = g_strndup(order->data, command->data_bytes);
    if (rank->sites->len <= (guint)command->new_object)
        g_array_set_size(rank->sites, command->new_object + 1);
    g_array_index(rank->sites, uint32_t, command->new_object) = sites_number(live->sites, path, command->offset);
    return true;
}

/* The block lasts until the rank has mapped and unmapped it. */
static void allocate(live_t *live, int64_t bytes, reply_t *reply)
{
    block_t *block = bytes <= limits_memory_bytes() && !arena_is_crowded(live->carrier->arena)
                         ? arena_allocate(live->carrier->arena, bytes)
                         : NULL;
    reply->fault = block ? FAULT_NONE : FAULT_NO_MEMORY;
    if (block) {
        block->references = 0;
        reply->memory = block->span;
    }
}

static bool is_housekeeping(command_kind_t kind)
{
    return kind == COMMAND_SITE || kind == COMMAND_ALLOCATE || kind == COMMAND_MAP || kind == COMMAND_UNMAP;
}

static bool keep_house(live_t *live, rank_t *rank, const order_t *order, reply_t *reply)
{
    const command_t *command = &order->command;
    if (command->kind == COMMAND_SITE)
        return learn_site(live, rank, order);
    if (command->kind == COMMAND_MAP)
        return memory_map(rank, live->carrier->arena, command->address,
                          (shared_span_t){command->offset, command->bytes});
    if (command->kind == COMMAND_UNMAP)
        return memory_unmap(rank, live->carrier->arena, command->address);
    allocate(live, command->bytes, reply);
    return true;
}

static void note_call(rank_t *rank, command_t *command)
{
    command->site = command->site < rank->sites->len ? g_array_index(rank->sites, uint32_t, command->site) : 0;
    if (command->call) {
        rank->last_call = command->call;
        rank->last_site = command->site;
    }
}

static bool take_order(live_t *live, rank_t *rank, int64_t queued, order_t *order, GError **error)
{
    queue_record_t record;
    if (!queue_take(rank->channel->queue, queued, &rank->taken, &record, order))
        return fail_damaged(live, rank, error);
    command_t *command = &order->command;
    note_call(rank, command);
    return (rank->attached || attach(live, rank, error)) &&
           fetch(live, rank, record.list_address, command->list_count * (int64_t)sizeof(int64_t), (void **)&order->list,
                 error) &&
           fetch(live, rank, record.data_address, command->data_bytes, &order->data, error);
}

void live_drain(live_t *live, rank_t *rank)
{
    queue_record_t record;
    for (order_t order; queue_take(rank->channel->queue, rank->channel->queued, &rank->taken, &record, &order);) {
        if (order.command.kind == COMMAND_SITE)
            learn_site(live, rank, &order);
        note_call(rank, &order.command);
        free_order(&order);
    }
}

static bool fail_waiting(live_t *live, rank_t *rank, awaited_t outcome, GError **error)
{
    if (outcome != AWAITED_DEADLINE)
        return fail_rank(
            live,
            outcome == AWAITED_FAILURE ? &live->ranks[live->carrier->ops->first_failure(live->carrier)->rank] : rank,
            error, "has ended inside MPI");
    live->culprit = rank;
    return deadline_check(error);
}

void live_resume(rank_t *rank)
{
    rank->stopped = false;
    rank->started = true;
    rank->taken = 0;
    CARRY(rank, resume, rank->finalized);
}

static awaited_t await(rank_t *rank, long timeout_ns)
{
    awaited_t outcome = CARRY(rank, await, timeout_ns);
    rank->stopped |= outcome == AWAITED_STOP;
    return outcome;
}

static bool resume(live_t *live, rank_t *rank, const reply_t *reply, GError **error)
{
    rank->channel->reply = *reply;
    while (memory_fill_mail(rank)) {
        live_resume(rank);
        awaited_t outcome = await(rank, 0);
        if (outcome != AWAITED_STOP)
            return fail_waiting(live, rank, outcome, error);
    }
    live_resume(rank);
    return true;
}

/* After MPI_Finalize. Ranks that take turns also end in turn, so that their last output keeps its order. */
static next_t let_go(live_t *live, rank_t *rank, const reply_t *reply, GError **error)
{
    if (!rank->stopped) {
        awaited_t outcome = await(rank, 0);
        if (outcome != AWAITED_STOP && !fail_waiting(live, rank, outcome, error))
            return NEXT_FAILED;
    }
    if (!resume(live, rank, reply, error))
        return NEXT_FAILED;
    return live->measures || CARRY(rank, await_exit) || fail_waiting(live, rank, AWAITED_DEADLINE, error) ? NEXT_END
                                                                                                          : NEXT_FAILED;
}

static next_t next_of_rank(live_t *live, rank_t *rank, const reply_t *engine_reply, order_t *order, GError **error)
{
    if (rank->finalized)
        return let_go(live, rank, engine_reply, error);
    const reply_t *reply = engine_reply;
    reply_t own_reply;
    *order = (order_t){0};
    if (rank->computing.is_held && computing_look(rank, &order->command))
        return NEXT_ORDER;
    for (long timeout_ns = 0;;) {
        int64_t queued = atomic_load_explicit(&rank->channel->queued, memory_order_acquire);
        if (queued != rank->taken && rank->started) {
            bool taken = take_order(live, rank, queued, order, error);
            if (taken && !is_housekeeping(order->command.kind)) {
                computing_settle(rank, &order->command);
                rank->finalized = order->command.kind == COMMAND_FINALIZE;
                return NEXT_ORDER;
            }
            own_reply = *engine_reply;
            reply = &own_reply;
            bool kept = taken && (keep_house(live, rank, order, &own_reply) || fail_damaged(live, rank, error));
            free_order(order);
            if (!kept)
                return NEXT_FAILED;
            continue;
        }
        if ((rank->stopped || !rank->started) && !resume(live, rank, reply, error))
            return NEXT_FAILED;

        timeout_ns = live->measures ? computing_patience(rank, timeout_ns) : 0;
        awaited_t outcome = await(rank, timeout_ns);
        if (outcome == AWAITED_EXIT && rank->channel->queued == rank->taken)
            return NEXT_END;
        if (outcome == AWAITED_FAILURE || outcome == AWAITED_DEADLINE) {
            fail_waiting(live, rank, outcome, error);
            return NEXT_FAILED;
        }
        if (outcome == AWAITED_TIMEOUT && computing_look(rank, &order->command))
            return NEXT_ORDER;
    }
}

next_t live_next(source_t *source, int number, const reply_t *reply, order_t *order, GError **error)
{
    live_t *live = (live_t *)source;
    rank_t *rank = &live->ranks[number];
    while (!guesses_next(&rank->guesses, reply, order)) {
        next_t next = next_of_rank(live, rank, reply, order, error);
        if (next != NEXT_ORDER || !guesses_offer(&rank->guesses, order))
            return next;
    }
    return NEXT_ORDER;
}
