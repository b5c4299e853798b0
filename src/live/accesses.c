#include "live/accesses.h"

#include "engine/cores.h"
#include "live/loop.h"
#include "live/neighbourhood.h"
#include "rma/direct.h"

#include <math.h>

/* A waiting loop has looked at its flag after this many polls, so what was written before them did not end it. */
enum { POLLS_OF_A_TURN = 4 };

void accesses_clear(rank_t *rank)
{
    g_clear_pointer(&rank->accesses.stored, g_array_unref);
}

void accesses_note_store(rank_t *rank, const part_t *part, int64_t line)
{
    accesses_t *accesses = &rank->accesses;
    line_name_t name = part_line(part, line);
    if (!accesses->stored)
        accesses->stored = g_array_new(FALSE, FALSE, sizeof name);
    g_array_append_val(accesses->stored, name);
}

/* When the rank's loop looks at what was written at that time. A real loop may be anywhere in its turn just then. */
static simtime_t noticed_at(const rank_t *rank, simtime_t written)
{
    const job_t *job = rank->live->job;
    if (!written || !rank->accesses.probes)
        return written;
    uint64_t state = random_state(job->setup.seed, actor_endpoint(rank->actor), written);
    return written + (simtime_t)(random_fraction(&state) * 2 * (double)job->profile->progress_notice);
}

static bool is_recent(const rank_t *rank, simtime_t written)
{
    simtime_t turn = POLLS_OF_A_TURN * rank->live->job->profile->progress_poll;
    return written && noticed_at(rank, written) + turn > live_now(rank->live);
}

static void note_own(rank_t *rank, line_name_t name, simtime_t written)
{
    accesses_t *accesses = &rank->accesses;
    int same = 0;
    while (same < accesses->own_count && memcmp(&accesses->own[same], &name, sizeof name) != 0)
        same++;
    if (same == MAX_UNREAD_LINES)
        same = 0;
    if (same < accesses->own_count) {
        accesses->own_count--;
        memmove(accesses->own + same, accesses->own + same + 1, (accesses->own_count - same) * sizeof *accesses->own);
    }
    accesses->own[accesses->own_count++] = name;
    accesses->own_written = MAX(accesses->own_written, written);
}

/* Of several stores it keeps the one that ends last, so that the rank never moves on too early. */
static void note_elsewhere(rank_t *rank, line_name_t name, simtime_t written)
{
    if (written >= rank->accesses.elsewhere.written)
        rank->accesses.elsewhere = (written_line_t){name, written};
}

void accesses_note_update(live_t *live, const target_bytes_t *bytes)
{
    rank_t *target = &live->ranks[bytes->target];
    if (bytes->bytes > HOST_LINE_BYTES || bytes->origin == bytes->target || !bytes->is_passive || bytes->writes_back)
        return;
    line_name_t name = {actor_endpoint(target->actor), bytes->window, bytes->room_before / HOST_LINE_BYTES};
    if (actor_shares_memory(target->actor) && job_same_host(live->job, bytes->origin, bytes->target))
        note_own(target, name, live_now(live));
    else if (live->job->profile->progress_notice)
        target->accesses.own_written = MAX(target->accesses.own_written, live_now(live));
}

bool accesses_may_end_loop(const rank_t *rank)
{
    const accesses_t *accesses = &rank->accesses;
    return accesses->is_looking &&
           (is_recent(rank, accesses->own_written) || is_recent(rank, accesses->elsewhere.written));
}

simtime_t accesses_under_way(const rank_t *rank)
{
    const accesses_t *accesses = &rank->accesses;
    simtime_t now = live_now(rank->live);
    if (!accesses->is_looking || MAX(accesses->own_written, accesses->elsewhere.written) <= now)
        return 0;
    bool may_wait_elsewhere =
        rank->computing.is_spinning || (rank->loop && rank->loop->polls > 1 && !loop_reads_clock(rank->loop));
    return MAX(0, MAX(accesses->own_written, may_wait_elsewhere ? accesses->elsewhere.written : 0) - now);
}

/* Once for each poll, since neighbours may store without end. */
bool accesses_prolong_poll(rank_t *rank, command_t *poll_p)
{
    accesses_t *accesses = &rank->accesses;
    bool is_in_poll = (rank->awaits || rank->computing.is_spinning) && rank->behind.kind == IN_STEP;
    simtime_t poll = rank->live->job->profile->progress_poll;
    simtime_t time = is_in_poll && !accesses->was_prolonged ? accesses_under_way(rank) : 0;
    if (time) {
        *poll_p = accesses->poll;
        poll_p->polls = (time + poll - 1) / poll;
    }
    return accesses->was_prolonged = time > 0;
}

/* One after the other, the latest first: a flag, and then what it stands for. */
static simtime_t load_all(rank_t *rank, simtime_t time)
{
    accesses_t *accesses = &rank->accesses;
    const written_line_t *elsewhere = &accesses->elsewhere;
    bool waited_elsewhere = accesses_may_end_loop(rank) && !is_recent(rank, accesses->own_written);
    time = MAX(time, noticed_at(rank, waited_elsewhere ? elsewhere->written : accesses->own_written));
    if (accesses->is_looking) {
        accesses->polls_until = time;
        accesses->left = accesses->poll;
    }
    if (waited_elsewhere)
        time = actor_poll_line(rank->actor, elsewhere->name, time);
    while (accesses->own_count)
        time = actor_poll_line(rank->actor, accesses->own[--accesses->own_count], time);
    accesses->own_written = accesses->elsewhere.written = 0;
    return time;
}

/* Their order is unknown, so they all begin at once. */
static simtime_t store_all(rank_t *rank, simtime_t start)
{
    GArray *stored = rank->accesses.stored;
    simtime_t end = start;
    for (guint i = 0; i < stored->len; i++) {
        line_name_t name = g_array_index(stored, line_name_t, i);
        simtime_t written = actor_store_line(rank->actor, name, start);
        end = MAX(end, written);
        for (guint j = 0; j < rank->home->members->len; j++) {
            rank_t *member = rank->home->members->pdata[j];
            if (member != rank)
                (actor_endpoint(member->actor) == name.home ? note_own : note_elsewhere)(member, name, written);
        }
    }
    g_array_set_size(stored, 0);
    return end;
}

/* Of a row, it keeps a poll that serves messages if any does. */
static void note_call(accesses_t *accesses, const command_t *command)
{
    bool begins_row = !accesses->is_looking;
    accesses->is_looking = loop_is_poll(command);
    accesses->probes &= accesses->is_looking;
    if (!accesses->is_looking)
        return;
    accesses->probes |= command->call != CALL_NONE && command->call != CALL_Win_sync && !call_is_flush(command->call);
    if (begins_row || !(command->flags & FLAGS_OF_DEAF_POLL))
        accesses->poll = (command_t){COMMAND_POLL, .call = command->call, .flags = command->flags & FLAGS_OF_DEAF_POLL,
                                     .site = command->site, .request = NO_REQUEST};
}

static void settle(rank_t *rank, const command_t *command)
{
    accesses_t *accesses = &rank->accesses;
    bool has_stored = accesses->stored && accesses->stored->len;
    /* The first read of the clock in a row may be the end of a timing. */
    bool leaves =
        loop_is_poll(command) ? command->kind == COMMAND_CLOCK && accesses_may_end_loop(rank) : accesses->is_looking;
    if (has_stored || leaves || accesses->has_received)
        accesses->busy_until = load_all(rank, MAX(live_now(rank->live), accesses->busy_until));
    if (has_stored) {
        accesses->busy_until = store_all(rank, accesses->busy_until);
        accesses->is_looking = accesses->probes = false;
    }
    accesses->has_received =
        command->kind == COMMAND_WAIT || (command->kind == COMMAND_RECEIVE && command->request == NO_REQUEST);
    if (!(command->flags & FLAG_READS_CLOCK))
        note_call(accesses, command);
}

static bool next_delay(rank_t *rank, const command_t *command, command_t *delay_p)
{
    accesses_t *accesses = &rank->accesses;
    const job_t *job = rank->live->job;
    simtime_t now = live_now(rank->live);
    if (accesses->busy_until <= now)
        return false;
    *delay_p = accesses->left;
    delay_p->polls = (accesses->polls_until - now) / job->profile->progress_poll;
    if (delay_p->polls > 0)
        return true;
    double work = (double)(accesses->busy_until - now) / cores_slowness(&job->setup, rank->number);
    *delay_p = (command_t){COMMAND_COMPUTE, .flags = FLAG_STATED, .request = NO_REQUEST, .site = command->site,
                           .compute = llround(work)};
    accesses->busy_until = 0;
    return true;
}

bool accesses_delay(rank_t *rank, const command_t *command, command_t *delay_p)
{
    accesses_t *accesses = &rank->accesses;
    if (command->flags & FLAG_LEASED)
        return false;
    if (!accesses->is_settled)
        settle(rank, command);
    /* A rank that spins without a call must hear of each store, so it is held up when it has left that loop. */
    accesses->is_settled = !(command->flags & FLAG_OPEN_ENDED) && next_delay(rank, command, delay_p);
    return accesses->is_settled;
}
