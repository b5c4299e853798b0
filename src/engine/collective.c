#include "engine/collective.h"

#include "engine/host_costs.h"
#include "engine/matching.h"

enum { LIBRARY_ELEMENT_BYTES = 8 };

typedef struct {
    actor_t *actor;
    instance_t *instance;
    ticket_t ticket;
    schedule_cursor_t cursor;
    int64_t *counts; /* its list, if that differs from the instance's */
    bool delivers;
    uint64_t address;
    int64_t element_bytes;
    int64_t result_bytes, result_blocks; /* to unpack */
    int64_t pending;
    bool advancing, reduces;
    delays_t delays; /* `began` is when the last member entered, as far as this rank knows */
} collective_t;

static void finish(collective_t *collective)
{
    actor_t *actor = collective->actor;
    if (collective->delivers)
        instance_deliver(collective->instance, actor, collective->cursor.rank, collective->address,
                         collective->counts ? collective->counts : collective->instance->counts);
    actor_charge_packing(actor, collective->result_bytes, collective->result_blocks);
    actor->working_set = 0;
    actor_note(actor, &collective->delays, NO_RANK);
    request_complete(actor, collective->ticket, NULL);
    instance_leave(collective->instance);
    g_free(collective->counts);
    pool_give(&actor->job->pools[POOL_COLLECTIVE], collective);
}

static void advance(collective_t *collective);

/* The queueing is that of the slowest chain of messages. What went before the last member entered delayed nobody. */
static void merge_delays(collective_t *collective, const delays_t *received)
{
    delays_t *delays = &collective->delays;
    if (received->began > delays->began) {
        delays->queueing -= received->began - delays->began;
        delays->began = received->began;
        delays->late_rank = received->late_rank;
    }
    delays->queueing = MAX(delays->queueing, MAX(0, received->queueing - (delays->began - received->began)));
}

static void charge_combining(const collective_t *collective, const actor_t *writer, int64_t bytes)
{
    actor_t *actor = collective->actor;
    actor_charge_fetch(actor, writer, bytes, TRAFFIC_REDUCTION,
                       profile_time_of(actor->job->profile->datatype_reduce, bytes / collective->element_bytes));
}

static void message_done(envelope_t *envelope, const delays_t *delays, const completion_t *outcome)
{
    collective_t *collective = envelope->subject;
    actor_t *actor = collective->actor;
    if (outcome && outcome->fault)
        actor_fail(actor, "MPI_ERR_TRUNCATE: rank %d sends it more than it expects", envelope->partner);
    if (outcome)
        actor->awaits_flag = false;
    if (outcome && collective->reduces)
        charge_combining(collective, actor, outcome->bytes);
    merge_delays(collective, delays);
    /* A rank that comes back to a non-blocking collective has held it up until now. */
    if (collective->ticket.request != NO_REQUEST && !actor->blocked && !collective->advancing &&
        actor->job->profile->progress_mode == PROGRESS_MPI)
        merge_delays(collective, &(delays_t){.began = actor_now(actor), .late_rank = actor->rank});
    if (--collective->pending == 0)
        advance(collective);
}

static envelope_t envelope_for(collective_t *collective, int source, int partner, int64_t bytes)
{
    const instance_t *instance = collective->instance;
    collective->pending++;
    return (envelope_t){.entry.address = {-instance->comm->context, source, instance->sequence},
                        .partner = comm_world_rank(instance->comm, partner),
                        .owner = collective->actor,
                        .bytes = bytes,
                        .on_complete = message_done,
                        .ticket = {NO_REQUEST, 0},
                        .subject = collective};
}

static void send_piece(collective_t *collective, int peer, int64_t bytes, void *data, bool is_flag)
{
    envelope_t envelope = envelope_for(collective, collective->cursor.rank, peer, bytes);
    envelope.is_flag = is_flag;
    matching_send(&envelope, &collective->delays, data, 0);
}

static void receive_piece(collective_t *collective, int peer, int64_t capacity, uint64_t address)
{
    envelope_t envelope = envelope_for(collective, peer, peer, capacity);
    matching_receive(&envelope, &collective->delays, address, NULL);
}

static void start_round(collective_t *collective, const round_t *round)
{
    actor_t *actor = collective->actor;
    const profile_t *profile = actor->job->profile;
    const actor_t *writer = round->writer == NOBODY
                                ? actor
                                : &actor->job->actors[comm_world_rank(collective->instance->comm, round->writer)];
    if (round->own_bytes && profile->collective_copy_bandwidth > 0)
        actor_charge_memory(actor, round->own_bytes, TRAFFIC_COPY,
                            profile_time_at(profile->collective_copy_bandwidth, round->own_bytes));
    if (round->copy_bytes)
        actor_charge_fetch(actor, writer, round->copy_bytes, TRAFFIC_COPY,
                           profile_time_at(profile->shm_copy_bandwidth, round->copy_bytes));
    if (round->combine_bytes)
        charge_combining(collective, writer, round->combine_bytes);
    if ((round->send_to != NOBODY && !round->flags) || round->receive_from != NOBODY)
        actor_charge(actor, profile->collective_round + profile_time_of(profile->collective_block, round->blocks));
    if (round->send_to != NOBODY)
        send_piece(collective, round->send_to, round->send_bytes, NULL, round->flags);
    if (round->receive_from != NOBODY) {
        collective->reduces = round->reduces;
        actor->awaits_flag = round->flags && collective->ticket.request == NO_REQUEST;
        receive_piece(collective, round->receive_from, INT64_MAX, 0);
    }
}

/* Starts rounds until one has to be waited for. An exchange has no schedule. */
static void advance(collective_t *collective)
{
    if (collective->advancing)
        return;
    collective->advancing = true;
    const schedule_t *schedule = collective->instance->schedule;
    round_t round = {0};
    while (schedule && (collective->pending == 0 || round.overlaps) &&
           schedule_next(schedule, &collective->cursor, &round))
        start_round(collective, &round);
    collective->advancing = false;
    if (collective->pending == 0)
        finish(collective);
}

static collective_t *enter(actor_t *actor, membership_t *membership, wait_t late)
{
    instance_t *instance = instance_enter(actor, membership);
    if (!instance)
        return NULL;
    collective_t *collective = job_take(actor->job, POOL_COLLECTIVE, sizeof *collective);
    *collective = (collective_t){.actor = actor,
                                 .instance = instance,
                                 .cursor = {.rank = membership->rank},
                                 .ticket = request_open(actor),
                                 .element_bytes = LIBRARY_ELEMENT_BYTES,
                                 .delays = {.began = actor_arrival(actor), .late = late, .late_rank = actor->rank}};
    actor->last_collective = membership;
    return collective;
}

static void follow_schedule(collective_t *collective, collective_call_t call)
{
    instance_t *instance = collective->instance;
    if (!instance->schedule) {
        call.element_bytes = collective->element_bytes;
        call.nonblocking = collective->ticket.request != NO_REQUEST;
        instance->schedule = schedule_new(collective->actor->job->profile, comm_host_map(instance->comm), &call);
    }
    collective->cursor = schedule_start(instance->schedule, collective->cursor.rank);
    advance(collective);
}

void collective_time(actor_t *actor, membership_t *membership, command_kind_t kind, int64_t bytes, wait_t late)
{
    collective_t *collective = enter(actor, membership, late);
    if (collective)
        follow_schedule(collective, (collective_call_t){.kind = kind, .bytes = bytes, .of_library = true});
}

void collective_time_on_hosts(actor_t *actor, membership_t *membership, command_kind_t kind, int64_t bytes, wait_t late)
{
    collective_t *collective = enter(actor, membership, late);
    if (collective)
        follow_schedule(collective,
                        (collective_call_t){.kind = kind, .bytes = bytes, .of_library = true, .on_each_host = true});
}

/* The bytes of all the pieces of the current command, if it has one for each rank. */
static int64_t all_pieces(const order_t *order, int size)
{
    int64_t total = order->command.list_count ? 0 : size * order->command.bytes;
    for (int64_t i = 0; i < order->command.list_count; i++)
        total += order->list[i];
    return total;
}

static void take_buffers(collective_t *collective)
{
    const order_t *order = &collective->actor->order;
    command_kind_t kind = order->command.kind;
    int64_t all = all_pieces(order, collective->instance->size);
    int64_t own = order->command.list_count ? order->list[collective->cursor.rank] : order->command.bytes;
    int64_t given = command_has(kind, TRAIT_GIVES_ALL) ? all : own;
    actor_charge_packing(collective->actor, given, order->command.blocks);
    collective->result_bytes = command_has(kind, TRAIT_TAKES_ALL) ? all : own;
    collective->result_blocks = order->command.result_blocks;
    /* Only the root of a gather or a scatter has all pieces, and a broadcast has one buffer. */
    bool has_all = !command_has_root(kind) || collective->cursor.rank == order->command.root;
    if (collective->ticket.request == NO_REQUEST)
        collective->actor->working_set = has_all && kind != COMMAND_BCAST ? given + collective->result_bytes : own;
}

/* The members of a correct program all have the same list, so one copy serves them. */
static void keep_counts(collective_t *collective, const order_t *order)
{
    instance_t *instance = collective->instance;
    size_t bytes = order->command.list_count * sizeof(int64_t);
    if (!instance->counts)
        instance->counts = g_memdup2(order->list, bytes);
    else if (memcmp(instance->counts, order->list, bytes) != 0)
        collective->counts = g_memdup2(order->list, bytes);
}

static bool start_scheduled(actor_t *actor)
{
    const command_t *command = &actor->order.command;
    membership_t *membership = comm_membership(actor);
    collective_t *collective = enter(actor, membership, WAIT_COLLECTIVE);
    if (!collective)
        return false;
    collective->delivers = true;
    collective->address = command->address;
    if (command->list_count)
        keep_counts(collective, &actor->order);
    collective->element_bytes = (int64_t)element_size(command->element);
    take_buffers(collective);
    instance_contribute(collective->instance, actor, membership->rank);
    follow_schedule(collective, (collective_call_t){.kind = command->kind,
                                                    .root = command_has_root(command->kind) ? command->root : 0,
                                                    .bytes = command->bytes,
                                                    .counts = collective->instance->counts});
    return true;
}

/* Here the messages carry the data, as only the two ends of each know its size. */
static bool start_exchange(actor_t *actor)
{
    const order_t *order = &actor->order;
    collective_t *collective = enter(actor, comm_membership(actor), WAIT_COLLECTIVE);
    if (!collective)
        return false;
    collective->advancing = true;
    int64_t sends = order->command.send_count, sent = 0;
    uint64_t address = order->command.address;
    for (int64_t i = sends; i < order->command.list_count / 2; i++) {
        receive_piece(collective, (int)order->list[2 * i], order->list[2 * i + 1], address);
        address += order->list[2 * i + 1];
    }
    collective->result_bytes = (int64_t)(address - order->command.address);
    collective->result_blocks = order->command.result_blocks;
    int64_t given = 0;
    for (int64_t i = 0; i < sends; i++)
        given += order->list[2 * i + 1];
    actor_charge_packing(actor, given, order->command.blocks);
    for (int64_t i = 0; i < sends; i++) {
        int64_t bytes = order->list[2 * i + 1];
        send_piece(collective, (int)order->list[2 * i], bytes,
                   order->data ? g_memdup2((char *)order->data + sent, bytes) : NULL, false);
        sent += bytes;
    }
    collective->advancing = false;
    advance(collective);
    return true;
}

void collective_explain(const actor_t *actor, GString *text)
{
    if (!instance_explain(actor->last_collective, text))
        g_string_append(text, "for the other members");
}

static void abandon(void *collective)
{
    g_free(((collective_t *)collective)->counts);
}

void collective_install(job_t *job)
{
    job->pools[POOL_COLLECTIVE].abandon = abandon;
    static const step_t scheduled[] = {start_scheduled, actor_await_due, NULL},
                        exchanging[] = {start_exchange, actor_await_due, NULL};
    for (int kind = 0; kind < COMMAND_KIND_COUNT; kind++)
        if (command_family(kind) == FAMILY_COLLECTIVE)
            job->plans[kind] = (plan_t){kind == COMMAND_EXCHANGE ? exchanging : scheduled, true, collective_explain};
}
