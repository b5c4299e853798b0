/* Gets a rank's next command: from its queue, or by letting it run. */
#include "engine/deadline.h"
#include "live/computing.h"
#include "live/limits.h"
#include "live/memory.h"
#include "live/queue.h"
#include "live/state.h"
#include "live/turns.h"

#include <errno.h>
#include <inttypes.h>

enum { MAX_SITE_NUMBER = 1 << 16 };

static bool fail_rank(live_t *live, rank_t *rank, GError **error, const char *cause)
{
    live->culprit = rank;
    g_set_error(error, RMASIM_ERROR, EXIT_FAILURE, "rank %td %s", rank - live->ranks, cause);
    return false;
}

static bool fail_damaged(live_t *live, rank_t *rank, GError **error)
{
    return fail_rank(live, rank, error, "has damaged its command queue: does it write through a wild pointer?");
}

/* The engine will write to the process that the rank names, so that must be the rank. */
static bool identify(live_t *live, rank_t *rank, GError **error)
{
    const channel_t *channel = rank->channel;
    if (channel->has_open_mpi)
        return refuse(error, "%s is linked to Open MPI: rebuild it with mpicc.mpich", live->program);
    int32_t proof = 0;
    rank->pid = channel->pid;
    errno = 0;
    if (memory_read(rank, (place_t){.address = channel->proof_address}, &proof, sizeof proof) && proof == rank->pid)
        return true;
    if (errno == EPERM || errno == ENOSYS)
        return refuse(error, "the system forbids reading a rank's memory: rmasim needs kernel.yama.ptrace_scope of 0 "
                             "or 1, and process_vm_readv in a container");
    return fail_damaged(live, rank, error);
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
    block_t *block =
        bytes <= limits_memory_bytes() && !arena_is_crowded(live->arena) ? arena_allocate(live->arena, bytes) : NULL;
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
        return memory_map(rank, live->arena, command->address, (shared_span_t){command->offset, command->bytes});
    if (command->kind == COMMAND_UNMAP)
        return memory_unmap(rank, live->arena, command->address);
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
    return (rank->pid || identify(live, rank, error)) &&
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
        return fail_rank(live, outcome == AWAITED_FAILURE ? turns_first_failure() : rank, error,
                         "has ended inside MPI");
    live->culprit = rank;
    return deadline_check(error);
}

static bool resume(live_t *live, rank_t *rank, const reply_t *reply, GError **error)
{
    rank->channel->reply = *reply;
    while (memory_fill_mail(rank)) {
        turns_resume(rank);
        awaited_t outcome = turns_await(rank, 0);
        if (outcome != AWAITED_STOP)
            return fail_waiting(live, rank, outcome, error);
    }
    turns_resume(rank);
    return true;
}

/* After MPI_Finalize. Ranks that take turns also end in turn, so that their last output keeps its order. */
static next_t let_go(live_t *live, rank_t *rank, const reply_t *reply, GError **error)
{
    if (!rank->stopped) {
        awaited_t outcome = turns_await(rank, 0);
        if (outcome != AWAITED_STOP && !fail_waiting(live, rank, outcome, error))
            return NEXT_FAILED;
    }
    if (!resume(live, rank, reply, error))
        return NEXT_FAILED;
    return live->measures || turns_await_exit(rank) || fail_waiting(live, rank, AWAITED_DEADLINE, error) ? NEXT_END
                                                                                                         : NEXT_FAILED;
}

static next_t next_of_rank(live_t *live, rank_t *rank, const reply_t *engine_reply, order_t *order, GError **error)
{
    if (rank->finalized)
        return let_go(live, rank, engine_reply, error);
    const reply_t *reply = engine_reply;
    reply_t own_reply;
    *order = (order_t){0};
    if (rank->computing.held.pid && computing_look(rank, &order->command))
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
        awaited_t outcome = turns_await(rank, timeout_ns);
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
