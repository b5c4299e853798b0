/* The order that messages and collectives give: only what every implementation must.
 *
 * A send comes before its receive, and a receive before the end of a synchronous send. A collective orders a rank after
 * those whose data it needs, and a barrier after all. A transfer is one rank's part in any of these, until the rank
 * knows that it is complete. */
#include "analysis/races/windows.h"
#include "engine/communicator.h"

struct meeting {
    int64_t context, sequence;
    int size, entered, references;
    knowledge_t knowledge;
    moment_t *moments; /* by member, if some need only a few */
    int combined;      /* for a scan, the moments up to this one have those before them */
};

typedef enum { NEEDS_NONE, NEEDS_ALL, NEEDS_PREFIX, NEEDS_SOME } need_t;

struct race_transfer {
    int references;
    uint32_t label;
    bool is_probe, is_synchronous;
    moment_t released, learned;
    race_operation_t *operation;

    meeting_t *meeting;
    need_t need;
    int *sources, source_count; /* under NEEDS_PREFIX just the count */

    /* What it stores to as it ends. */
    char *buffers;
    size_t buffer_bytes;
    int64_t most_bytes;
    use_t use;
};

static guint hash_meeting(const void *key)
{
    const meeting_t *meeting = key;
    return (guint)(meeting->context * 40503 + meeting->sequence);
}

static gboolean is_same_meeting(const void *left, const void *right)
{
    const meeting_t *one = left, *other = right;
    return one->context == other->context && one->sequence == other->sequence;
}

void meeting_leave(meeting_t *meeting)
{
    if (--meeting->references > 0)
        return;
    for (int i = 0; meeting->moments && i < meeting->size; i++)
        ticks_clear(&meeting->moments[i].ticks);
    g_free(meeting->moments);
    knowledge_clear(&meeting->knowledge);
    g_free(meeting);
}

/* `strand` is NULL if the member gives nothing to all. */
meeting_t *meeting_enter(races_t *races, int64_t context, int64_t sequence, int size, strand_t *strand)
{
    meeting_t key = {context, sequence, size, .references = 1}, *meeting = g_hash_table_lookup(races->meetings, &key);
    if (!meeting)
        g_hash_table_add(races->meetings, meeting = g_memdup2(&key, sizeof key));
    meeting->references++;
    if (strand)
        knowledge_add(&meeting->knowledge, strand_release(strand));
    if (++meeting->entered == size)
        g_hash_table_remove(races->meetings, meeting);
    return meeting;
}

meeting_t *meeting_enter_on_comm(races_t *races, int rank, strand_t *strand)
{
    const membership_t *membership = comm_membership(&races->job->actors[rank]);
    return meeting_enter(races, membership->comm->context, membership->sequence, comm_size(membership->comm), strand);
}

ticks_t *meeting_knowledge(const meeting_t *meeting)
{
    return meeting->knowledge.all;
}

void meeting_teach(const meeting_t *meeting, strand_t *strand)
{
    /* Mostly all have come with one tree, and then there is nothing to compare. */
    if (strand->known.all == meeting->knowledge.last)
        ticks_set(&strand->known.all, meeting->knowledge.all);
    else
        strand_learn(strand, meeting->knowledge.all);
}

void messages_open(races_t *races)
{
    races->meetings = g_hash_table_new_full(hash_meeting, is_same_meeting, (GDestroyNotify)meeting_leave, NULL);
}

void messages_close(races_t *races)
{
    g_hash_table_unref(races->meetings);
    for (guint label = 1; label <= races->transfers.things->len; label++)
        race_transfer_release(labels_get(&races->transfers, label));
}

void race_transfer_release(race_transfer_t *transfer)
{
    if (!transfer || --transfer->references > 0)
        return;
    ticks_clear(&transfer->released.ticks);
    ticks_clear(&transfer->learned.ticks);
    g_clear_pointer(&transfer->operation, race_operation_release);
    g_clear_pointer(&transfer->meeting, meeting_leave);
    g_free(transfer->sources);
    g_free(transfer->buffers);
    g_free(transfer);
}

static race_transfer_t *new_transfer(void)
{
    race_transfer_t *transfer = g_new(race_transfer_t, 1);
    *transfer = (race_transfer_t){.references = 1, .most_bytes = INT64_MAX};
    return transfer;
}

static void set_request(race_rank_t *rank, int32_t request, race_transfer_t *transfer)
{
    race_transfer_release(id_table_get(&rank->requests, request));
    id_table_set(&rank->requests, request, transfer);
}

void messages_add_request(race_rank_t *rank, int32_t request, race_operation_t *operation)
{
    race_transfer_t *transfer = new_transfer();
    transfer->operation = race_operation_keep(operation);
    set_request(rank, request, transfer);
}

static void check_buffers(races_t *races, strand_t *strand, const race_transfer_t *transfer, buffers_t buffers,
                          bool stores)
{
    use_t use = transfer->use;
    use.kind = stores ? USE_STORE : USE_LOAD;
    place_t place;
    for (const note_t *note; (note = notes_take_buffer(&buffers, &place));)
        if ((note->detail == BUFFER_WRITTEN) == stores)
            conflicts_check_now(races, strand, use, true, place, MIN(note->bytes, transfer->most_bytes));
}

static void list_sources(race_transfer_t *transfer, const order_t *order)
{
    transfer->sources = g_new(int, order->command.list_count / 2);
    for (int64_t i = order->command.send_count; i < order->command.list_count / 2; i++)
        if (order->list[2 * i + 1] > 0)
            transfer->sources[transfer->source_count++] = (int)order->list[2 * i];
}

static bool gives_to_all(const order_t *order, int member)
{
    const command_t *command = &order->command;
    if (command->kind == COMMAND_BCAST || command->kind == COMMAND_SCATTER)
        return member == command->root;
    return command->kind != COMMAND_ALLGATHER || !command->list_count || order->list[member] > 0;
}

static bool needs_all(const order_t *order, int member)
{
    const command_t *command = &order->command;
    command_kind_t kind = command->kind;
    if (kind == COMMAND_BARRIER || kind == COMMAND_COMM_SPLIT)
        return true;
    if (command->list_count)
        return kind != COMMAND_REDUCE_SCATTER || order->list[member] > 0;
    return command->bytes > 0 && ((kind != COMMAND_REDUCE && kind != COMMAND_GATHER) || member == command->root);
}

static void enter_collective(races_t *races, strand_t *strand, race_transfer_t *transfer, const order_t *order)
{
    command_kind_t kind = order->command.kind;
    int member = comm_membership(&races->job->actors[strand->rank])->rank;
    if (kind != COMMAND_SCAN && kind != COMMAND_EXSCAN && kind != COMMAND_EXCHANGE) {
        transfer->meeting = meeting_enter_on_comm(races, strand->rank, gives_to_all(order, member) ? strand : NULL);
        transfer->need = needs_all(order, member) ? NEEDS_ALL : NEEDS_NONE;
        return;
    }
    meeting_t *meeting = transfer->meeting = meeting_enter_on_comm(races, strand->rank, NULL);
    if (!meeting->moments)
        meeting->moments = g_new0(moment_t, meeting->size);
    moment_set(&meeting->moments[member], strand_release(strand));
    transfer->need = kind == COMMAND_EXCHANGE ? NEEDS_SOME : order->command.bytes && member ? NEEDS_PREFIX : NEEDS_NONE;
    if (kind == COMMAND_EXCHANGE)
        list_sources(transfer, order);
    else
        transfer->source_count = member;
}

void messages_begin(races_t *races, race_rank_t *rank, order_t *order)
{
    const command_t *command = &order->command;
    strand_t *strand = rank->begun.strand;
    race_transfer_t *transfer = new_transfer();
    if (rank->buffers.start < rank->buffers.end) {
        transfer->use = races_use_of(races, strand->rank, command, USE_LOAD);
        transfer->buffer_bytes = rank->buffers.end - rank->buffers.start;
        transfer->buffers = g_memdup2(rank->buffers.start, transfer->buffer_bytes);
        check_buffers(races, strand, transfer, rank->buffers, false);
    }
    if (command_family(command->kind) == FAMILY_MESSAGE) {
        transfer->is_probe = command->kind == COMMAND_PROBE;
        transfer->is_synchronous = command->flags & FLAG_SYNCHRONOUS;
        transfer->references++;
        order->label = transfer->label = labels_add(&races->transfers, transfer);
        moment_set(&transfer->released, strand_release(strand));
    } else if (command_family(command->kind) != FAMILY_FILE) {
        enter_collective(races, strand, transfer, order);
    }
    if (command->request == NO_REQUEST)
        rank->begun.transfer = transfer;
    else
        set_request(rank, command->request, transfer);
}

static void drop_label(races_t *races, race_transfer_t *transfer)
{
    if (!transfer || !transfer->label)
        return;
    labels_remove(&races->transfers, transfer->label);
    transfer->label = 0;
    ticks_clear(&transfer->released.ticks);
    race_transfer_release(transfer);
}

void messages_match(races_t *races, uint32_t send_label, uint32_t receive_label, int64_t bytes)
{
    race_transfer_t *send = labels_get(&races->transfers, send_label),
                    *receive = labels_get(&races->transfers, receive_label);
    moment_set(&receive->learned, send->released);
    if (receive->is_probe)
        return;
    if (send->is_synchronous)
        moment_set(&send->learned, receive->released);
    receive->most_bytes = bytes;
    drop_label(races, send);
    drop_label(races, receive);
}

void messages_cancel(races_t *races, race_rank_t *rank, int32_t request)
{
    race_transfer_t *transfer = id_table_get(&rank->requests, request);
    if (transfer)
        transfer->most_bytes = 0;
    drop_label(races, transfer);
}

static void leave_collective(race_transfer_t *transfer, strand_t *strand)
{
    meeting_t *meeting = transfer->meeting;
    if (transfer->need == NEEDS_ALL) {
        meeting_teach(meeting, strand);
        moment_set(&transfer->learned, (moment_t){.ticks = meeting->knowledge.all});
    } else if (transfer->need == NEEDS_PREFIX) {
        for (; meeting->combined < transfer->source_count - 1; meeting->combined++)
            moment_add_to(&meeting->moments[meeting->combined + 1].ticks, meeting->moments[meeting->combined]);
        moment_set(&transfer->learned, meeting->moments[transfer->source_count - 1]);
    } else if (transfer->need == NEEDS_SOME) {
        knowledge_t knowledge = {0};
        for (int i = 0; i < transfer->source_count; i++)
            knowledge_add(&knowledge, meeting->moments[transfer->sources[i]]);
        ticks_set(&transfer->learned.ticks, knowledge.all);
        knowledge_clear(&knowledge);
    }
    g_clear_pointer(&transfer->meeting, meeting_leave);
}

/* Several threads may each find a request complete. */
static void finish(races_t *races, strand_t *strand, race_transfer_t *transfer)
{
    if (transfer->operation)
        operation_await(races, transfer->operation, strand);
    if (transfer->meeting)
        leave_collective(transfer, strand);
    strand_acquire(strand, transfer->learned);
    if (transfer->buffers)
        check_buffers(races, strand, transfer,
                      (buffers_t){transfer->buffers, transfer->buffers + transfer->buffer_bytes}, true);
    g_clear_pointer(&transfer->buffers, g_free);
}

void messages_end(races_t *races, const begun_t *begun)
{
    finish(races, begun->strand, begun->transfer);
    if (begun->transfer->is_probe)
        drop_label(races, begun->transfer);
}

void messages_finish_request(races_t *races, strand_t *strand, int64_t request)
{
    race_transfer_t *transfer = id_table_get(&races->ranks[strand->rank].requests, request);
    if (transfer)
        finish(races, strand, transfer);
}
