#include "engine/message.h"

#include "engine/backlog.h"
#include "engine/chain.h"
#include "engine/host_costs.h"

control_t *control_new(actor_t *from, actor_t *to, void *subject)
{
    control_t *control = job_take(from->job, POOL_MESSAGE, SMALL_MESSAGE_BYTES);
    message_init(&control->message, from, to);
    control->subject = subject;
    return control;
}

void control_free(control_t *control)
{
    pool_give(&control->message.to->job->pools[POOL_MESSAGE], control);
}

static void handle(void *argument)
{
    message_t *message = argument;
    actor_t *actor = message->to;
    message->handler(message);
    actor_resume(actor);
}

void message_appear_at(message_t *message, simtime_t time, message_handler_t handler)
{
    message->handler = handler;
    /* Ranks that answer each other in no time would stop the clock. */
    const actor_t *actor = message->to;
    time = MAX(time, actor_now(actor) + 1);
    job_schedule_after(actor->job, time, handle, message,
                       chain_at_rank(actor, chain_now(actor), time, ACTIVITY_PASSING));
}

static bool is_between_cores(const message_t *message)
{
    return message->is_local && message->from != message->to && message->to->job->setup.hosts;
}

bool message_uses_shared_memory(const message_t *message)
{
    const job_setup_t *setup = &message->to->job->setup;
    return is_between_cores(message) && !network_has_loopback(setup->network, setup->host_of[message->to->rank]);
}

/* The bytes are in the sender's cache. A loopback link has carried them already, but they still load the memory. */
static void fetch_bytes(const message_t *message)
{
    actor_t *actor = message->to;
    int64_t bytes = message->transfer.bytes;
    if (message->transfer.stream == STREAM_SHARED_MEMORY)
        actor_charge_fetch(actor, message->from, bytes, TRAFFIC_COPY,
                           profile_time_at(actor->job->profile->shm_bandwidth, bytes));
    else
        actor_charge_memory(actor, bytes, TRAFFIC_COPY, 0);
}

/* message.receive is a mean. It includes the wait for the next poll of the network, which varies. */
static simtime_t network_receive_cost(const actor_t *actor)
{
    const profile_t *profile = actor->job->profile;
    simtime_t spread = MIN(profile->progress_notice, profile->message_receive);
    if (!spread)
        return profile->message_receive;
    uint64_t state = actor_random_state(actor);
    return profile->message_receive + (simtime_t)((2 * random_fraction(&state) - 1) * (double)spread);
}

static inline simtime_t receive_cost(const message_t *message)
{
    const actor_t *actor = message->to;
    const profile_t *profile = actor->job->profile;
    if (!message->is_local)
        return network_receive_cost(actor);
    if (message->is_flag)
        return actor_line_latency(actor, message->from);
    return profile->shm_receive + profile_time_of(profile->shm_receive_per_rank, actor->neighbours);
}

/* One read takes all that has come from a sender. */
static simtime_t read_cost(const message_t *message)
{
    actor_t *actor = message->to;
    if (actor->drained == message->from && message->arrived <= actor->drained_at)
        return 0;
    actor->drained = message->from;
    actor->drained_at = actor_now(actor);
    return actor->job->profile->message_read;
}

/* The server has copied streamed data as it came in, for as long as it has been idle. */
static simtime_t rest_of_stream(message_t *message)
{
    const actor_t *actor = message->to;
    bool is_own_cpu = actor->server_free == &actor->cpu_free;
    simtime_t idle = actor_now(actor) - MAX(*actor->server_free, is_own_cpu ? actor->record.began : 0);
    simtime_t rest = message->stream_time - CLAMP(idle, 0, message->stream_time);
    message->stream_time = 0;
    return rest;
}

static inline void join_inbox(actor_t *actor, message_t *message)
{
    *(actor->inbox ? &actor->inbox_tail->next : &actor->inbox) = message;
    actor->inbox_tail = message;
}

/* Messages leave the cache in a long inbox. So the next but one is fetched, and the subject of the next: what a
 * message carries begins with such a pointer. That also keeps the inbox from running empty before its backlog does. */
static inline void look_ahead(actor_t *actor)
{
    const message_t *next = actor->inbox;
    if (!next->next && actor->backlog)
        join_inbox(actor, backlog_take(actor));
    if (!next->next)
        return;
    prefetch(next->next, SMALL_MESSAGE_BYTES + CACHE_LINE_BYTES);
    prefetch(((const control_t *)next)->subject, 3 * CACHE_LINE_BYTES);
}

void message_serve_next(actor_t *actor)
{
    const profile_t *profile = actor->job->profile;
    message_t *message = actor->inbox;
    actor->inbox = message->next;
    actor->inbox_length--;
    if (G_UNLIKELY(actor->watches_itself))
        chain_follow_news(actor);
    actor->is_serving = true;
    if (actor->inbox)
        look_ahead(actor);

    simtime_t now = actor_now(actor), delay = MAX(0, now - message->arrived);
    if (!message->answers) {
        simtime_t behind_others = MIN(actor->served - message->served_before, delay);
        message->delays.target_busy += behind_others;
        if (profile->progress_mode == PROGRESS_MPI)
            message->delays.progress += delay - behind_others;
    }
    if (message->stream_time)
        actor_charge(actor, rest_of_stream(message));
    if (profile->message_read && !message->is_local)
        actor_charge(actor, read_cost(message));
    actor_charge(actor, receive_cost(message));
    if (is_between_cores(message) && message->transfer.bytes)
        fetch_bytes(message);
    message->handler(message);
    actor->served_until = MAX(*actor->server_free, now);
    actor->served += actor->served_until - now;
}

/* The progress thread, or a NIC that runs software, has a clock of its own. */
static void serve_in_background(void *argument)
{
    actor_t *actor = argument;
    actor->server_free = &actor->thread_free;
    message_serve_next(actor);
    actor->server_free = &actor->cpu_free;
    if (actor->inbox)
        job_schedule_after(actor->job, actor->thread_free, serve_in_background, actor,
                           chain_of_work(actor, actor->thread_free));
    actor_resume(actor);
}

static void queue_for_software(message_t *message)
{
    actor_t *actor = message->to;
    const profile_t *profile = actor->job->profile;
    simtime_t now = actor_now(actor), noticed = now + profile->progress_interval / 2;
    message->arrived = now;
    message->served_before = actor->served - MAX(0, actor->served_until - now);
    message->next = NULL;
    if (G_UNLIKELY(backlog_wants(actor, message)))
        backlog_add(actor, message);
    else
        join_inbox(actor, message);
    if (actor->inbox_length++ > 0)
        return;

    if (profile->progress_mode == PROGRESS_MPI) {
        actor_tell(actor, NEWS_TO_SERVE);
        if (actor->blocked && !actor->is_deaf && actor->cpu_free <= now) {
            noticed += actor->awaits_flag && !message->is_flag ? profile->progress_flag_interval / 2 : 0;
            actor_pause(actor, noticed - now);
            message->arrived = noticed; /* every message pays for that, so it is no wait */
        }
        actor_resume(actor);
    } else if (MAX(noticed, actor->thread_free) == now) {
        serve_in_background(actor);
    } else {
        simtime_t time = actor->thread_free > now ? actor->thread_free : noticed;
        job_schedule_after(actor->job, time, serve_in_background, actor,
                           chain_at_rank(actor, chain_now(actor), time, ACTIVITY_SERVING));
    }
}

static void queue_for_atomics(message_t *message)
{
    job_t *job = message->to->job;
    simtime_t done = network_reserve_atomics(job->setup.network, message->transfer.ends.destination, message->atomics);
    simtime_t own = profile_time_at(job->profile->nic_atomic_rate, message->atomics);
    message->delays.queueing += MAX(0, done - own - job->events->now);
    done += message->is_local ? job->profile->shm_atomic_latency : 0;
    chain_t chain = EMPTY_CHAIN;
    if (job->events->chains)
        chain = network_chain_atomics(job->setup.network, message->transfer.ends.destination, message->atomics);
    job_schedule_after(job, done, handle, message, chain_at_rank(message->to, chain, done, ACTIVITY_PASSING));
}

static bool passes_atomics_unit(const message_t *message)
{
    const profile_t *profile = message->to->job->profile;
    return message->handling == BY_ATOMICS &&
           (message->is_local ? profile->shm_atomic_latency > 0 : profile->nic_atomic_rate > 0);
}

static void arrive(transfer_t *transfer)
{
    message_t *message = (message_t *)transfer;
    message->delays.queueing += transfer->queued;
    if (message->handling == BY_SOFTWARE || message->answers)
        chain_note_news(message->to);
    if (message->handling == BY_SOFTWARE && !message->answers && transfer->ends.source != transfer->ends.destination)
        chain_note_request(message->to);
    if (message->handling == BY_SOFTWARE)
        queue_for_software(message);
    else if (passes_atomics_unit(message))
        queue_for_atomics(message);
    else
        handle(message);
}

/* The contents of a stand-in, for a request that nothing has delayed before this transfer. */
typedef struct {
    const message_kind_t *kind;
    message_gist_t gist;
    uint16_t thread;
} shrunk_t;

G_STATIC_ASSERT(sizeof(shrunk_t) <= sizeof((transfer_t *)NULL)->contents);

static void arrive_shrunk(transfer_t *transfer)
{
    shrunk_t shrunk;
    memcpy(&shrunk, transfer->contents, sizeof shrunk);
    message_t *message = message_rebuild(shrunk.kind, shrunk.gist, shrunk.thread);
    message->transfer = *transfer;
    pool_give(&message->to->job->pools[POOL_PACKED], transfer);
    arrive(&message->transfer);
}

transfer_t *message_shrink(transfer_t *transfer)
{
    message_t *message = (message_t *)transfer;
    if (!message->kind || message->answers || !backlog_is_worthwhile(message->from->job))
        return transfer;
    transfer_t *stand_in = job_take(message->from->job, POOL_PACKED, PACKED_BYTES);
    *stand_in = *transfer;
    stand_in->on_arrival = arrive_shrunk;
    shrunk_t shrunk = {.kind = message->kind, .thread = message->thread};
    shrunk.gist = shrunk.kind->dissolve(message);
    memcpy(stand_in->contents, &shrunk, sizeof shrunk);
    return stand_in;
}

static void release_buffer(message_t *message)
{
    message_handler_t on_sent = message->on_sent;
    message->on_sent = NULL;
    on_sent(message);
}

static void depart(transfer_t *transfer)
{
    message_t *message = (message_t *)transfer;
    release_buffer(message);
    actor_resume(message->from);
}

static void inject(void *argument)
{
    message_t *message = argument;
    network_send(message->transfer.network, &message->transfer);
}

/* For a source that wants to know when an answer is due. */
static void inject_answer(void *argument)
{
    message_t *message = argument;
    const job_setup_t *setup = &message->from->job->setup;
    inject(message);
    if (!message->to->blocked || message->to->has_more_to_send)
        return;
    simtime_t taking_in = message->handling == BY_SOFTWARE ? receive_cost(message) : 0;
    setup->source->expect(setup->source, message->to->rank, message->transfer.queued + taking_in);
}

static void prepare_inject(void *argument)
{
    const message_t *message = argument;
    network_prepare_send(message->transfer.network, &message->transfer);
}

void message_prepare_arrival(const transfer_t *transfer)
{
    const message_t *message = (const message_t *)transfer;
    if (transfer->on_arrival != arrive)
        return;
    prefetch(message, SMALL_MESSAGE_BYTES + CACHE_LINE_BYTES);
    prefetch(message->to, offsetof(actor_t, reply));
}

static void arrive_without_network(void *argument)
{
    message_t *message = argument;
    message->transfer.queued = 0;
    if (message->on_sent)
        depart(&message->transfer);
    arrive(&message->transfer);
}

/* What the NIC adds before the first byte is on the wire. It is latency only: messages overlap in it. */
static inline simtime_t nic_delay(const profile_t *profile, int64_t bytes, handling_t handling)
{
    simtime_t fetching = profile->nic_dma_latency + (handling == BY_SOFTWARE ? 0 : profile->nic_rdma_latency);
    return profile->nic_latency + (bytes > profile->nic_inline_limit ? fetching : 0) +
           profile_time_at(profile->nic_staging_bandwidth, MIN(bytes, profile->nic_staging_size));
}

/* For a message that sets out at that time. */
static inline chain_t chain_of_departure(const message_t *message, simtime_t time)
{
    const actor_t *actor = message->from;
    if (!actor->job->events->chains)
        return EMPTY_CHAIN;
    chain_t chain = message->is_posted ? chain_of_work(actor, MIN(*actor->server_free, time)) : chain_now(actor);
    return chain_at_rank(actor, chain, time, ACTIVITY_PASSING);
}

/* `*latest` is when the sender's previous message went, which this one must not overtake. */
static inline void inject_at(message_t *message, int64_t bytes, simtime_t time, simtime_t *latest)
{
    job_t *job = message->from->job;
    transfer_t *transfer = &message->transfer;
    transfer->ends.source = job->setup.first_endpoint + message->from->rank;
    transfer->ends.destination = job->setup.first_endpoint + (int)(message->to - job->actors);
    transfer->bytes = bytes;
    transfer->on_sent = message->on_sent ? depart : NULL;
    transfer->on_arrival = arrive;
    transfer->network = job->setup.network;
    job->messages++;
    job->message_bytes += bytes;

    event_handler_t send = job->setup.source->expect && message->answers ? inject_answer : inject;
    if (message->from == message->to && job->profile->shm_self == SELF_COPY) {
        simtime_t *done = &message->from->last_to_itself;
        *done = MIN(MAX(*done, time) + profile_time_at(job->profile->shm_bandwidth, bytes), 2 * SIMTIME_LIMIT);
        job_schedule_after(job, *done, arrive_without_network, message, chain_of_departure(message, *done));
    } else if (time == job->events->now && *latest < time) {
        send(message);
    } else {
        /* An earlier message may still be scheduled for this very time. */
        *latest = MAX(*latest, time);
        network_prepare_send(transfer->network, transfer);
        job_schedule_prepared(job, time, send, message, prepare_inject, chain_of_departure(message, time));
    }
}

static void drop_control(message_t *message)
{
    control_free((control_t *)message);
}

/* The bytes load the links at once, and the message follows them, empty, when the bandwidth lets it. `*pace` is when
 * the previous one that shares that bandwidth did. */
static void inject_paced(message_t *message, int64_t bytes, simtime_t time, simtime_t *latest, double bandwidth,
                         simtime_t *pace)
{
    message_t *bulk = &control_new(message->from, message->to, NULL)->message;
    bulk->is_posted = message->is_posted;
    bulk->handler = drop_control;
    bulk->transfer.stream = message->transfer.stream;
    inject_at(bulk, bytes, time, latest);
    *pace = MIN(MAX(*pace, time) + profile_time_at(bandwidth, bytes), 2 * SIMTIME_LIMIT);
    inject_at(message, 0, *pace, pace);
}

static void dispatch(message_t *message, int64_t bytes, simtime_t time, simtime_t *latest)
{
    const profile_t *profile = message->from->job->profile;
    if (message->on_sent && bytes <= profile->nic_inline_limit)
        release_buffer(message);
    if (message->is_local) {
        bool is_copied = message->handling == BY_SOFTWARE && message_uses_shared_memory(message);
        message->transfer.stream = is_copied ? STREAM_SHARED_MEMORY : STREAM_REQUESTS;
        inject_at(message, bytes, time, latest);
        return;
    }
    time = MAX(time + nic_delay(profile, bytes, message->handling), *latest);
    bool is_write = message->handling == BY_NIC && latest == &message->from->last_post;
    if (profile->nic_write_bandwidth > 0 && is_write && bytes > profile->nic_staging_size)
        inject_paced(message, bytes + profile->nic_header, time, latest, profile->nic_write_bandwidth, latest);
    else
        inject_at(message, bytes + profile->nic_header, time, latest);
}

void message_post(message_t *message, int64_t bytes, handling_t handling, message_handler_t handler)
{
    actor_t *actor = message->from;
    const profile_t *profile = actor->job->profile;
    message->handling = handling;
    message->handler = handler;
    message->transfer.stream = STREAM_REQUESTS;
    message->is_posted = true;
    simtime_t ready = actor_charge(actor, message->is_local ? profile->shm_send : profile->message_send);
    simtime_t tail = message->is_local ? profile->shm_send_tail : profile->message_send_tail;
    dispatch(message, bytes, ready, &actor->last_post);
    if (tail)
        actor_charge(actor, tail);
}

/* The sender's CPU feeds the links with the data of a rendezvous. */
static void stream(message_t *message, int64_t bytes, message_handler_t handler)
{
    actor_t *actor = message->from;
    const profile_t *profile = actor->job->profile;
    message->handler = handler;
    message->transfer.stream = STREAM_REQUESTS;
    message->is_posted = true;
    message->stream_time = profile_time_at(profile->message_stream_bandwidth, bytes);
    simtime_t time = actor_charge(actor, profile->message_send) + nic_delay(profile, bytes, BY_SOFTWARE);
    actor_charge(actor, message->stream_time + profile->message_send_tail);
    inject_paced(message, bytes + profile->nic_header, MAX(time, actor->last_post), &actor->last_post,
                 profile->message_stream_bandwidth, &actor->last_post);
}

static bool is_streamed(const message_t *message, int64_t bytes)
{
    const profile_t *profile = message->from->job->profile;
    return profile->message_stream_bandwidth > 0 && bytes > profile->message_eager_limit && !message->is_local;
}

/* The writer takes the line from the reader, who fetches it back when it serves the flag. */
void message_flag(message_t *message, message_handler_t handler)
{
    actor_t *actor = message->from;
    message->is_flag = message->is_posted = true;
    message->handling = BY_SOFTWARE;
    message->handler = handler;
    message->transfer.bytes = 0;
    actor->job->messages++;
    simtime_t delay = actor->job->profile->shm_latency + actor_line_latency(actor, message->to);
    simtime_t seen = actor_charge(actor, 0) + delay;
    job_schedule_after(actor->job, seen, arrive_without_network, message, chain_of_departure(message, seen));
    if (message->on_sent)
        release_buffer(message);
}

static stream_t reply_stream(const profile_t *profile)
{
    return profile->nic_streams == STREAMS_SEPARATE ? STREAM_REPLIES : STREAM_REQUESTS;
}

void message_emit(message_t *message, int64_t bytes, handling_t handling, message_handler_t handler)
{
    const profile_t *profile = message->from->job->profile;
    simtime_t delay = profile->nic_answer_latency + (bytes ? 0 : profile->nic_ack_latency);
    if (delay && message->is_local)
        delay = 0;
    else if (delay && message->handling == BY_ATOMICS)
        delay = MAX(0, delay - profile_time_at(profile->nic_atomic_rate, 1));
    message->handling = handling;
    message->handler = handler;
    message->transfer.stream = reply_stream(profile);
    message->is_posted = false;
    dispatch(message, bytes, actor_now(message->from) + delay, &message->from->last_emission);
}

void message_turn(message_t *message)
{
    actor_t *from = message->from;
    message->from = message->to;
    message->to = from;
    message->answers = !message->answers;
}

void message_answer(message_t *message, int64_t bytes, message_handler_t handler)
{
    message_turn(message);
    if (message->handling != BY_SOFTWARE)
        message_emit(message, bytes, BY_NIC, handler);
    else if (is_streamed(message, bytes))
        stream(message, bytes, handler);
    else
        message_post(message, bytes, BY_SOFTWARE, handler);
}

void message_answer_read(message_t *message, int64_t bytes, message_handler_t handler)
{
    const profile_t *profile = message->to->job->profile;
    if (message->is_local || !bytes || !(profile->nic_read_latency || profile->nic_read_bandwidth > 0)) {
        message_answer(message, bytes, handler);
        return;
    }
    message_turn(message);
    message->handler = handler;
    message->transfer.stream = reply_stream(profile);
    message->is_posted = false;
    simtime_t *latest = &message->from->last_emission;
    simtime_t time = actor_now(message->from) + profile->nic_answer_latency + profile->nic_read_latency;
    if (profile->nic_read_bandwidth > 0 && bytes > profile->nic_staging_size)
        inject_paced(message, bytes + profile->nic_header, MAX(time + nic_delay(profile, bytes, BY_NIC), *latest),
                     latest, profile->nic_read_bandwidth, &message->to->last_read);
    else
        dispatch(message, bytes, time, latest);
}

static simtime_t copy_time(const message_t *message, int64_t bytes)
{
    const profile_t *profile = message->from->job->profile;
    bool has_own = message->is_local && profile->shm_eager_bandwidth > 0;
    return profile_time_at(has_own ? profile->shm_eager_bandwidth : profile->message_copy_bandwidth, bytes);
}

void message_charge_copy_out(const message_t *message, int64_t bytes)
{
    if (!message_uses_shared_memory(message))
        actor_charge(message->to, copy_time(message, bytes));
}

/* A buffer in shared memory is still in the cache of the rank that read it last. */
static simtime_t staging_time(const message_t *message, int64_t bytes)
{
    return MAX(copy_time(message, bytes), actor_stream_time(message->from, message->to, bytes));
}

void message_charge_copy(const message_t *message, actor_t *actor, int64_t bytes)
{
    actor_charge(actor, message_uses_shared_memory(message) ? staging_time(message, bytes) : copy_time(message, bytes));
}

void message_answer_in_bulk(message_t *message, int64_t bytes, message_handler_t handler)
{
    actor_t *sender = message->to;
    bool is_staged = message->handling == BY_SOFTWARE && message_uses_shared_memory(message);
    simtime_t staging = is_staged ? staging_time(message, bytes) : 0;
    message_answer(message, bytes, handler);
    if (is_staged)
        actor_charge(sender, staging);
}
