#include "live/orders.h"

#include "base/arrays.h"
#include "carrier/limits.h"
#include "command/fibers.h"
#include "live/memory.h"
#include "live/neighbourhood.h"
#include "live/queue.h"

enum { MAX_WARNINGS = 10 };

bool orders_fail(rank_t *rank, GError **error, const char *cause)
{
    rank->live->culprit = rank;
    g_set_error(error, RMASIM_ERROR, EXIT_FAILURE, "rank %d %s", rank->number, cause);
    return false;
}

static bool fail_damaged(rank_t *rank, GError **error)
{
    return orders_fail(rank, error, "has damaged its command queue: does it write through a wild pointer?");
}

static bool attach(rank_t *rank, GError **error)
{
    attached_t outcome = CARRY(rank, attach, error);
    rank->attached = outcome == ATTACHED;
    return rank->attached || (outcome == ATTACH_DAMAGED && fail_damaged(rank, error));
}

static bool take_over(const rank_t *rank, uint64_t address, void **copy_p)
{
    bool is_handed_over = address & HANDED_OVER && rank->live->carrier->is_in_process;
    if (is_handed_over)
        *copy_p = (void *)(address & ~HANDED_OVER);
    return is_handed_over;
}

static bool fetch(rank_t *rank, uint64_t address, int64_t bytes, void **copy_p, GError **error)
{
    if (!address || !bytes || take_over(rank, address, copy_p))
        return true;
    *copy_p = bytes < limits_memory_bytes() ? g_try_malloc(bytes) : NULL;
    if (!*copy_p)
        return orders_fail(rank, error, "sends more data than rmasim has memory for");
    return memory_read(rank, (place_t){.address = address}, *copy_p, bytes) ||
           orders_fail(rank, error, "gives MPI a buffer that is not all in its memory");
}

void orders_free(order_t *order)
{
    g_clear_pointer(&order->list, g_free);
    g_clear_pointer(&order->data, g_free);
}

static uint32_t *site_place(rank_t *rank, uint32_t own_number)
{
    if (own_number < FIRST_SITES)
        return &rank->first_sites[own_number];
    return ARRAY_REACH(&rank->sites, uint32_t, own_number);
}

static bool learn_site(rank_t *rank, const order_t *order)
{
    const command_t *command = &order->command;
    return command->new_site > 0 && command->new_site <= MAX_OWN_SITES &&
           sites_add(rank->live->sites, order->data, command->data_bytes, site_place(rank, command->new_site));
}

/* The block lasts until the rank has mapped and unmapped it. */
static void allocate(rank_t *rank, int64_t bytes, reply_t *reply)
{
    block_t *block = bytes <= limits_memory_bytes() && !arena_is_crowded(rank->live->carrier->arena)
                         ? arena_allocate(rank->live->carrier->arena, bytes)
                         : NULL;
    reply->fault = block ? FAULT_NONE : FAULT_NO_MEMORY;
    if (block) {
        block->references = 0;
        reply->memory = block->span;
    }
}

/* Only the first from each place that calls MPI, however many paths lead to it. */
static bool warn(rank_t *rank, const order_t *order)
{
    live_t *live = rank->live;
    if (!order->data)
        return false;
    if (!live->warnings)
        live->warnings = g_hash_table_new(NULL, NULL);
    const call_path_t *path = sites_path(live->sites, order->command.site);
    if (g_hash_table_size(live->warnings) == MAX_WARNINGS ||
        !g_hash_table_add(live->warnings, path ? (void *)frame_place(path->frames) : NULL))
        return true;
    const char *site = sites_name(live->sites, order->command.site);
    g_autofree char *text = g_utf8_make_valid(order->data, order->command.data_bytes);
    g_ptr_array_add(live->source.caveats,
                    g_strdup_printf("Rank %d%s%s: %s", rank->number, site ? " at " : "", site ? site : "", text));
    return true;
}

static bool keep_house(rank_t *rank, const order_t *order, reply_t *reply)
{
    const command_t *command = &order->command;
    if (command->kind == COMMAND_SITE)
        return learn_site(rank, order);
    if (command->kind == COMMAND_WARN)
        return warn(rank, order);
    if (command->kind == COMMAND_MAP)
        return memory_map(rank, rank->live->carrier->arena, command->address,
                          (shared_span_t){command->offset, command->bytes});
    if (command->kind == COMMAND_UNMAP)
        return memory_unmap(rank, rank->live->carrier->arena, command->address);
    allocate(rank, command->bytes, reply);
    return true;
}

bool orders_keep_house(rank_t *rank, order_t *order, GError **error)
{
    bool kept = keep_house(rank, order, &rank->reply) || fail_damaged(rank, error);
    if (order->command.kind == COMMAND_MAP && rank->last_kind == COMMAND_WIN_CREATE)
        neighbourhood_review(rank);
    orders_free(order);
    return kept;
}

static void note_call(rank_t *rank, command_t *command)
{
    command->site = command->site <= MAX_OWN_SITES ? *site_place(rank, command->site) : 0;
    if (command->call) {
        rank->last_call = command->call;
        rank->last_site = command->site;
    }
}

bool orders_take(rank_t *rank, order_t *order, GError **error)
{
    int64_t queued = atomic_load_explicit(&rank->channel->queued, memory_order_acquire);
    queue_record_t record;
    if (!queue_take(rank->channel->queue, queued, &rank->taken, &record, order))
        return fail_damaged(rank, error);
    if (rank->taken < queued)
        prefetch(rank->channel->queue + rank->taken, sizeof record + CACHE_LINE_BYTES);
    command_t *command = &order->command;
    note_call(rank, command);
    return (rank->attached || attach(rank, error)) &&
           fetch(rank, record.list_address, command->list_count * (int64_t)sizeof(int64_t), (void **)&order->list,
                 error) &&
           fetch(rank, record.data_address, command->data_bytes, &order->data, error);
}

void orders_drain(rank_t *rank)
{
    queue_record_t record;
    for (order_t order; queue_take(rank->channel->queue, rank->channel->queued, &rank->taken, &record, &order);) {
        take_over(rank, record.data_address, &order.data);
        if (order.command.kind == COMMAND_SITE)
            learn_site(rank, &order);
        note_call(rank, &order.command);
        orders_free(&order);
    }
}
