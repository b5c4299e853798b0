/* Post, start, complete and wait.
 *
 *   T -- post --> O        to each origin; MPI_MODE_NOCHECK leaves it out. Start waits for all its targets' posts
 *   T <-- operations --> O
 *   T <-- complete -- O    to each target, once the operations are done. Wait counts them
 *
 * Posts and completes are the signals. Under pscw.protocol=message they are for software, and under `atomic` they are
 * remote adds. Under `slots` their sender waits for each in turn: two round trips for a post, and one for a complete.
 * With messages and rma.completion=flush, the complete is piggybacked, and the origin waits for no answer. Under
 * pscw.start=defers, start returns at once, and a target's operations are held until its post has come. */
#include "rma/pscw.h"

#include "rma/direct.h"
#include "rma/flush.h"

enum { WORD_BYTES = 8 };

static pscw_protocol_t protocol_of(const actor_t *actor)
{
    return window_profile(actor)->pscw_protocol;
}

/* The posts of a target that no start of an origin has used. It exists while there are some. */
typedef struct {
    pair_t ranks;
    int64_t count;
} posts_t;

static posts_t *posts_from(const part_t *origin, int target)
{
    return pairs_find(&origin->window->posts, origin->membership.rank, target);
}

static void add_posts(part_t *origin, int target, int change)
{
    window_t *window = origin->window;
    posts_t *posts = posts_from(origin, target);
    if (!posts) {
        posts = job_take(window->job, POOL_POSTS, sizeof *posts);
        *posts = (posts_t){.ranks = {NULL, origin->membership.rank, target}};
        pairs_add(&window->posts, &posts->ranks);
    }
    posts->count += change;
    if (posts->count == 0) {
        pairs_remove(&window->posts, &posts->ranks);
        pool_give(&window->job->pools[POOL_POSTS], posts);
    }
}

static void keep_list(const actor_t *actor, rank_list_t *list)
{
    list->count = (int)actor->order.command.list_count;
    if (list->count > list->capacity)
        list->ranks = g_renew(int, list->ranks, list->capacity = list->count);
    for (int i = 0; i < list->count; i++)
        list->ranks[i] = (int)actor->order.list[i];
}

static void charge_group(actor_t *actor)
{
    if (window_part(actor)->window->in_shared_memory)
        actor_charge(actor, window_profile(actor)->shm_group_cost);
}

static void end_signal(rma_control_t *control)
{
    control->message.delays.began = 0;
    if (control->target->window->profile->pscw_protocol == PSCW_SLOTS)
        message_answer(&control->message, WORD_BYTES, rma_control_end_due);
    else
        rma_control_free(control);
}

/* An atomic on a cache line that the other rank polls. */
static void store_signal(rma_control_t *control, message_handler_t handler)
{
    actor_t *actor = control->origin->actor;
    line_name_t line = part_line(control->target, LINE_OF_SIGNALS);
    actor_charge_line(actor, line, true);
    simtime_t fetched = actor_poll_line(control->target->actor, line, actor_ready(actor));
    message_appear_at(&control->message, fetched + actor->job->profile->shm_latency, handler);
}

static void send_signal(actor_t *actor, int to, wait_t late, message_handler_t handler)
{
    part_t *part = window_part(actor);
    rma_control_t *control = RMA_CONTROL_NEW(rma_control_t, part, &part->window->parts[to]);
    control->message.delays = (delays_t){.began = actor_arrival(actor), .late = late};
    actor->due += protocol_of(actor) == PSCW_SLOTS;
    if (part->window->in_shared_memory)
        store_signal(control, handler);
    else if (protocol_of(actor) == PSCW_MESSAGE)
        message_post(&control->message, window_profile(actor)->rma_header, BY_SOFTWARE, handler);
    else if (protocol_of(actor) == PSCW_ATOMIC && parts_share_host(part, control->target))
        message_post(&control->message, WORD_BYTES, BY_NIC, handler); /* the CPU's own atomic */
    else
        message_post(&control->message, WORD_BYTES, BY_ATOMICS, handler);
}

/* A signal is no wait for progress to the rank that was slow to serve it. */
static void note_signal(const message_t *message)
{
    delays_t delays = message->delays;
    rma_control_charge_signal(message);
    delays.progress = delays.target_busy = 0;
    actor_note(message->to, &delays, message->from->rank);
}

static void post_arrives(message_t *message)
{
    rma_control_t *control = (rma_control_t *)message;
    peer_t *peer = peer_lookup(control->target, control->origin);
    note_signal(message);
    if (peer && peer->access == ACCESS_REQUESTED && !peer->holds) {
        operation_launch_held(peer, &message->to->delays);
        peer_free_if_idle(peer);
    } else {
        add_posts(control->target, control->origin->membership.rank, 1);
    }
    end_signal(control);
}

static void slot_claim_arrives(message_t *message)
{
    end_signal((rma_control_t *)message);
}

static void end_exposure_if_done(part_t *target)
{
    if (target->has_post_request && target->completes >= target->posted_to.count) {
        target->has_post_request = false;
        request_complete(target->actor, target->post_ticket, NULL);
    }
}

void pscw_origin_completed(part_t *target, const message_t *message)
{
    target->completes++;
    note_signal(message);
    end_exposure_if_done(target);
}

static void complete_arrives(message_t *message)
{
    pscw_origin_completed(((rma_control_t *)message)->target, message);
    end_signal((rma_control_t *)message);
}

static bool expose(actor_t *actor)
{
    part_t *part = window_part(actor);
    if (part->exposed)
        return actor_fail(actor, "it has posted already");
    part->exposed = true;
    charge_group(actor);
    part->posted_at = ++part->window->moment;
    keep_list(actor, &part->posted_to);
    part->has_post_request = actor->order.command.request != NO_REQUEST;
    if (part->has_post_request)
        part->post_ticket = request_open(actor);
    end_exposure_if_done(part);
    return true;
}

static bool send_posts(actor_t *actor)
{
    const order_t *order = &actor->order;
    int each = protocol_of(actor) == PSCW_SLOTS ? 2 : 1;
    int64_t total = order->command.flags & ASSERT_NOCHECK ? 0 : each * order->command.list_count;
    for (; actor->due == 0 && actor->cursor < total; actor->cursor++)
        send_signal(actor, (int)order->list[actor->cursor / each], WAIT_LATE_POST,
                    actor->cursor % each == each - 1 ? post_arrives : slot_claim_arrives);
    return actor->due == 0;
}

static bool open_access(actor_t *actor)
{
    part_t *part = window_part(actor);
    if (part->started || part->locks || part->locked_all)
        return actor_fail(actor, "it is in an access epoch already");
    part->started = true;
    charge_group(actor);
    keep_list(actor, &part->targets);
    actor_charge(actor, window_profile(actor)->pscw_start_cost);
    return true;
}

/* Programs tend to go through their targets in order. */
bool pscw_has_target(part_t *origin, int rank)
{
    const rank_list_t *targets = &origin->targets;
    for (int tries = 0; tries < targets->count; tries++, origin->last_target++) {
        if (origin->last_target >= targets->count)
            origin->last_target = 0;
        if (targets->ranks[origin->last_target] == rank)
            return true;
    }
    return false;
}

static bool await_posts(actor_t *actor)
{
    const order_t *order = &actor->order;
    part_t *part = window_part(actor);
    for (; !(order->command.flags & ASSERT_NOCHECK) && actor->cursor < order->command.list_count; actor->cursor++) {
        int target = (int)order->list[actor->cursor];
        if (posts_from(part, target))
            add_posts(part, target, -1);
        else if (window_profile(actor)->pscw_start == START_DEFERS)
            peer_set_access(peer_get(part, &part->window->parts[target]), ACCESS_REQUESTED);
        else
            return false;
    }
    return true;
}

static void explain_start(const actor_t *actor, GString *text)
{
    const part_t *target = &window_part(actor)->window->parts[actor->order.list[actor->cursor]];
    g_string_append_printf(text, "for rank %d to post", target->actor->rank);
}

static bool send_completes(actor_t *actor)
{
    const rank_list_t *targets = &window_part(actor)->targets;
    for (; actor->due == 0 && actor->cursor < targets->count; actor->cursor++)
        send_signal(actor, targets->ranks[actor->cursor], WAIT_LATE_COMPLETE, complete_arrives);
    return actor->due == 0;
}

static bool send_piggybacked_completes(actor_t *actor)
{
    part_t *part = window_part(actor);
    for (int i = 0; i < part->targets.count; i++)
        flush_peer(peer_get(part, &part->window->parts[part->targets.ranks[i]]), SYNC_COMPLETE);
    return true;
}

static bool await_local_completion(actor_t *actor)
{
    part_t *part = window_part(actor);
    if (part->pending_local)
        return false;
    flush_forget_unconfirmed(part);
    return true;
}

static bool close_access(actor_t *actor)
{
    static const step_t piggybacked[] = {send_piggybacked_completes, await_local_completion, window_report_fault, NULL};
    part_t *part = window_part(actor);
    if (!part->started)
        return actor_fail(actor, "it has not started an epoch");
    part->started = false;
    charge_group(actor);
    return protocol_of(actor) != PSCW_MESSAGE || window_profile(actor)->rma_completion != COMPLETION_FLUSH ||
           actor_branch(actor, piggybacked);
}

static bool begin_wait(actor_t *actor)
{
    actor_charge(actor, window_profile(actor)->pscw_wait_cost);
    return window_part(actor)->exposed || actor_fail(actor, "it has not posted");
}

static bool await_completes(actor_t *actor)
{
    part_t *part = window_part(actor);
    if (part->completes < part->posted_to.count)
        return false;
    part->completes -= part->posted_to.count;
    part->exposed = false;
    return true;
}

static void explain_wait(const actor_t *actor, GString *text)
{
    const part_t *part = window_part(actor);
    g_autoptr(GArray) late = g_array_new(FALSE, FALSE, sizeof(int));
    for (int i = 0; i < part->posted_to.count; i++) {
        const part_t *origin = &part->window->parts[part->posted_to.ranks[i]];
        if (origin->started || posts_from(origin, part->membership.rank))
            g_array_append_val(late, origin->actor->rank);
    }
    if (late->len)
        job_list_ranks(g_string_append(text, "for "), late);
    g_string_append(text, late->len ? " to complete" : "for its origins to complete");
}

void pscw_install(job_t *job)
{
    static const step_t posting[] = {window_enter, expose, send_posts, NULL},
                        starting[] = {window_enter, open_access, await_posts, NULL},
                        completing[] = {window_enter, flush_await_grants, close_access,        flush_send,
                                        flush_await,  send_completes,     window_report_fault, NULL},
                        waiting[] = {window_enter, begin_wait, await_completes, NULL};
    job->plans[COMMAND_POST] = (plan_t){.steps = posting};
    job->plans[COMMAND_START] = (plan_t){starting, true, explain_start};
    job->plans[COMMAND_COMPLETE] = (plan_t){completing, true, flush_explain};
    job->plans[COMMAND_WIN_WAIT] = (plan_t){waiting, true, explain_wait};
}
