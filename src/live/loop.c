#include "live/loop.h"

#include "live/neighbourhood.h"
#include "live/shortcuts.h"

#include <inttypes.h>

/* A row this long is a waiting loop. The latest so many polls of one stand for all. */
enum { SURE_ROW = 8 };

/* A loop with a state may look at what it waits for only now and then. */
enum { STATEFUL_REACTION = 64 };

/* Real ranks drift against each other, so a retry that fails in lock step would succeed on a cluster in the end. */
enum { RETRIES_PER_DRIFT = 16, STATEFUL_RETRIES = 4096, STATEFUL_RETRIES_PER_DRIFT = 256 };

/* A loop that has computed less than the first between its calls is left by more than the second. */
#define TIGHT_GAP (2 * SIMTIME_US)
#define LEAVING_GAP (5 * SIMTIME_US)

bool loop_is_poll(const command_t *command)
{
    return command->kind == COMMAND_POLL || command->kind == COMMAND_CLOCK ||
           (command->kind == COMMAND_PROBE && command->flags & FLAG_IMMEDIATE);
}

static bool fetches(const command_t *command)
{
    return command_has(command->kind, TRAIT_FETCHES);
}

static bool writes(const command_t *command)
{
    return command_is_operation(command->kind) && command->data_bytes > 0;
}

static bool reads_clock(const command_t *command)
{
    return command->flags & FLAG_READS_CLOCK;
}

static bool looks(const command_t *command)
{
    return fetches(command) || loop_is_poll(command);
}

/* These calls have no use in a loop but to wait for memory. */
static bool looks_at_memory(const command_t *command)
{
    return command->kind == COMMAND_POLL && !reads_clock(command) &&
           (command->call == CALL_Win_sync || command->call == CALL_NONE || call_is_flush(command->call));
}

/* Of the latest `count` commands. */
static const past_command_t *find(const loop_t *loop, int64_t count, bool (*fits)(const command_t *command))
{
    for (int64_t age = 0; age < count; age++)
        if (fits(&loop_past(loop, age)->command))
            return loop_past(loop, age);
    return NULL;
}

static int64_t latest_polls(const loop_t *loop)
{
    return MIN(loop->polls, SURE_ROW);
}

bool loop_reads_clock(const loop_t *loop)
{
    return find(loop, latest_polls(loop), reads_clock) != NULL;
}

bool loop_may_have_left_clock(const loop_t *loop)
{
    return loop_reads_clock(loop) && !find(loop, loop->turn_length, reads_clock);
}

static bool is_no_clock(const command_t *command)
{
    return !reads_clock(command);
}

bool loop_only_reads_clock(const loop_t *loop)
{
    return loop->polls > 0 && !find(loop, latest_polls(loop), is_no_clock);
}

static bool is_serving_poll(const command_t *command)
{
    return command->kind == COMMAND_POLL && !(command->flags & FLAGS_OF_DEAF_POLL);
}

static bool may_serve(const command_t *command)
{
    return command->kind != COMMAND_SLEEP && command->kind != COMMAND_COMPUTE && !(command->flags & FLAGS_OF_DEAF_POLL);
}

bool loop_is_deaf(const loop_t *loop)
{
    return !find(loop, MAX(latest_polls(loop), loop->turn_length), may_serve);
}

bool loop_fetches(const loop_t *loop)
{
    return find(loop, loop->turn_length, fetches) != NULL;
}

static bool is_inside_mpi(const command_t *command)
{
    return !(command->flags & FLAG_OUTSIDE_MPI);
}

command_t loop_named_poll(const rank_t *rank)
{
    command_t poll = {.kind = COMMAND_POLL, .request = NO_REQUEST, .call = rank->last_call, .site = rank->last_site};
    const loop_t *loop = rank->loop;
    /* Computation ends a row, but leased polls that follow it are still like those before. */
    int64_t row = 0;
    while (loop && row < MIN(loop->count, SURE_ROW) && loop_is_poll(&loop_past(loop, row)->command))
        row++;
    if (!row)
        return poll;
    const past_command_t *named = find(loop, row, is_serving_poll);
    named = named ? named : find(loop, row, is_inside_mpi);
    const command_t *model = &(named ? named : loop_past(loop, 0))->command;
    poll.call = model->call;
    poll.site = model->site;
    poll.flags = model->flags & FLAGS_OF_DEAF_POLL;
    return poll;
}

command_t loop_named_pause(const rank_t *rank)
{
    const loop_t *loop = rank->loop;
    const past_command_t *fetch = loop && loop_repeats(loop) ? find(loop, loop->turn_length, fetches) : NULL;
    return (command_t){.kind = COMMAND_POLL,
                       .request = NO_REQUEST,
                       .call = fetch ? fetch->command.call : rank->last_call,
                       .site = fetch ? fetch->command.site : rank->last_site};
}

bool loop_is_quiet(const loop_t *loop)
{
    return loop->quiet > (loop_is_stateless(loop) ? loop->turn_length : STATEFUL_REACTION);
}

static bool repeats(const command_t *command, const past_command_t *past)
{
    return command->site == past->command.site && command_repeats(command, &past->command);
}

static digest_t *digest_at(const loop_t *loop, int64_t age)
{
    return (digest_t *)&loop->digests[loop_index(loop, age)];
}

static uint16_t digest_of_word(uint64_t word)
{
    return word * UINT64_C(0x9e3779b97f4a7c15) >> 48;
}

static uint16_t digest_of(const command_t *command)
{
    return digest_of_word(((uint64_t)command->peer << 40) + ((uint64_t)command->site << 24) + command->displacement);
}

static inline bool repeats_at(const loop_t *loop, const command_t *command, uint16_t digest, int64_t age)
{
    return digest_at(loop, age)->command == digest && repeats(command, loop_past(loop, age));
}

static bool repeats_turn(const loop_t *loop, const command_t *command)
{
    return loop->turn_length && repeats_at(loop, command, digest_of(command), loop->turn_length - 1);
}

static int find_turn_length(const loop_t *loop, const command_t *command)
{
    uint16_t digest = digest_of(command);
    for (int age = 0; age < MIN(loop->count, MAX_TURN_LENGTH); age++)
        if (repeats_at(loop, command, digest, age))
            return age + 1;
    return 0;
}

static simtime_t gap_before(const loop_t *loop, int age)
{
    const command_t *command = &loop_past(loop, age)->command;
    return command->flags & FLAG_STATED ? 0 : command->compute;
}

/* One of two turns may have been interrupted. */
bool loop_is_tight(const loop_t *loop)
{
    int length = MAX(loop->turn_length, 1);
    for (int age = 0; age < length; age++)
        if (MIN(gap_before(loop, age), gap_before(loop, age + length)) >= TIGHT_GAP)
            return false;
    return true;
}

static bool sleeps(const command_t *command)
{
    return command->kind == COMMAND_SLEEP;
}

static sequel_t sequel_of(const loop_t *loop, bool continues)
{
    return (sequel_t){.continues = continues,
                      .was_waiting = loop->is_waiting && !loop->has_own_news && !loop_only_reads_clock(loop),
                      .was_idling = loop->is_waiting ? loop_only_reads_clock(loop)
                                                     : loop_repeats(loop) && find(loop, loop->turn_length, sleeps),
                      .stores_seen = loop->stores_seen};
}

static void set_looping(rank_t *rank, bool is_looping)
{
    if (rank->loop->is_looping != is_looping && rank->home)
        rank->home->loopers += is_looping ? 1 : -1;
    rank->loop->is_looping = is_looping;
}

static void begin_anew(rank_t *rank)
{
    loop_t *loop = rank->loop;
    if (loop->is_waiting)
        shortcuts_note_end(rank);
    loop->is_waiting = loop->has_gap = loop->is_unsure = loop->has_own_news = false;
    loop->polls = loop->quiet = loop->retries = loop->changes = 0;
    loop->began = loop->quiet_since = live_now(rank->live);
    set_looping(rank, false);
}

static void count_quiet(rank_t *rank, int64_t calls)
{
    loop_t *loop = rank->loop;
    loop->quiet += calls;
    if (!loop_is_quiet(loop))
        return;
    loop->has_own_news = loop->is_unsure = false;
    loop->stores_seen = rank->live->stores;
}

static void classify(rank_t *rank)
{
    loop_t *loop = rank->loop;
    bool repeats_looks = loop_repeats(loop) && find(loop, loop->turn_length, looks);
    set_looping(rank, loop->polls > 1 || repeats_looks);
    if (loop->is_waiting || !loop->is_looping)
        return;
    bool repeats_fetch = repeats_looks && find(loop, loop->turn_length, fetches);
    loop->is_waiting = repeats_fetch || loop->polls >= SURE_ROW || (repeats_looks && loop_is_stateless(loop));
    if (!loop->is_waiting)
        return;
    loop->stores_seen = rank->live->stores;
    if (rank->home && rank->home->is_shared && find(loop, MAX(latest_polls(loop), loop->turn_length), looks_at_memory))
        neighbourhood_note_waiter(rank->home);
}

static void leave_timed_loop(rank_t *rank, const command_t *command)
{
    timed_loop_t *timed = &rank->loop->timed;
    for (int i = 0; i < timed->site_count; i++)
        if (timed->sites[i] == command->site && loop_is_poll(command))
            return;
    if (timed->site_count)
        shortcuts_note_timed_end(rank);
    timed->site_count = 0;
}

static void find_timed_loop(loop_t *loop)
{
    if (loop->timed.site_count || MIN(loop->matched, loop->polls) < 2 * MAX_TURN_LENGTH ||
        !find(loop, loop->turn_length, reads_clock))
        return;
    const past_command_t *named = find(loop, loop->turn_length, is_no_clock);
    loop->timed = (timed_loop_t){.began = loop_past(loop, 0)->time,
                                 .site_count = loop->turn_length,
                                 .name = (named ? named : loop_past(loop, 0))->command.site};
    for (int age = 0; age < loop->turn_length; age++)
        loop->timed.sites[age] = loop_past(loop, age)->command.site;
}

/* Returns whether the state of a stateless loop has changed. */
static bool compare_fingerprints(loop_t *loop)
{
    uint64_t own = loop_past(loop, 0)->fingerprint, earlier = loop_past(loop, loop->turn_length)->fingerprint;
    bool was_stateless = loop_is_stateless(loop);
    if (loop_past(loop, 0)->command.flags & FLAG_AWAITED)
        loop->unchanged =
            own && own == earlier && loop->matched > (loop->has_gap ? loop->turn_length : 0) ? loop->unchanged + 1 : 0;
    else
        loop->unchanged += loop->unchanged > 0;
    loop->changes = loop_is_stateless(loop) ? 0 : loop->changes + (own && earlier && own != earlier);
    return was_stateless && !loop->unchanged;
}

static void remember(loop_t *loop, const command_t *command, simtime_t now, uint64_t fingerprint)
{
    loop->count++;
    past_command_t *past = loop_past(loop, 0);
    past->command = *command;
    past->time = now;
    past->fingerprint = fingerprint;
    past->fetched.owner = NULL;
    past->has_result = false;
    digest_at(loop, 0)->command = digest_of(command);
}

sequel_t loop_note(rank_t *rank, command_t *command)
{
    if (!rank->loop && command->kind != COMMAND_POLL && command->kind != COMMAND_SLEEP && !fetches(command))
        return (sequel_t){0};
    loop_t *loop = rank->loop ? rank->loop : (rank->loop = g_new0(loop_t, 1));
    if (command->flags & FLAG_LEASED) {
        command_t named = loop_named_poll(rank);
        *command =
            (command_t){COMMAND_POLL,       .call = named.call,    .flags = named.flags | FLAG_LEASED,
                        .site = named.site, .request = NO_REQUEST, .polls = CLAMP(command->polls, 0, SIMTIME_LIMIT)};
        loop->polls += command->polls;
        loop->matched = loop->unchanged = 0;
        loop->has_gap = true;
        loop->timed.leased += command->polls;
        count_quiet(rank, command->polls);
        return sequel_of(loop, true);
    }

    leave_timed_loop(rank, command);
    bool matches = repeats_turn(loop, command);
    bool computes = command->compute > LEAVING_GAP && !(command->flags & FLAG_STATED) && loop_is_tight(loop);
    sequel_t sequel = sequel_of(loop, (matches || (loop->polls && loop_is_poll(command))) && !computes);
    if (!sequel.continues)
        begin_anew(rank);
    if (!matches) {
        loop->turn_length = find_turn_length(loop, command);
        loop->matched = loop->unchanged = 0;
    }
    loop->matched += loop->turn_length > 0;
    loop->polls = loop_is_poll(command) ? loop->polls + 1 : 0;
    remember(loop, command, live_now(rank->live), command->flags & FLAG_AWAITED ? rank->channel->fingerprint : 0);
    sequel.changes_state = loop->turn_length && compare_fingerprints(loop);
    /* A probe reaches the engine only after a message has. */
    if (command->kind == COMMAND_PROBE && !loop_repeats(loop))
        loop->quiet = 0;
    count_quiet(rank, 1);
    classify(rank);
    find_timed_loop(loop);
    return sequel;
}

sequel_t loop_note_computation(rank_t *rank)
{
    loop_t *loop = rank->loop;
    if (!loop)
        return (sequel_t){0};
    sequel_t sequel = sequel_of(loop, false);
    begin_anew(rank);
    loop->matched = loop->unchanged = 0;
    return sequel;
}

void loop_note_news(rank_t *rank, news_t news, bool is_own)
{
    loop_t *loop = rank->loop;
    if (!loop || (news == NEWS_OF_MESSAGE && loop_only_reads_clock(loop)))
        return;
    loop->quiet = 0;
    loop->quiet_since = live_now(rank->live);
    loop->has_own_news |= is_own && (news == NEWS_OF_MESSAGE || news == NEWS_OF_MEMORY);
    loop->is_unsure |= rank->guesses;
}

/* The age of the latest fetch into that buffer, or -1. */
static int find_fetch(const loop_t *loop, uint64_t address)
{
    for (int age = 0; loop && age < MIN(loop->count, MAX_TURN_LENGTH); age++)
        if (loop_past(loop, age)->command.address == address && fetches(&loop_past(loop, age)->command))
            return age;
    return -1;
}

void loop_note_fetch(rank_t *rank, uint64_t result_address, spot_t spot, int window)
{
    int age = find_fetch(rank->loop, result_address);
    if (age < 0)
        return;
    loop_past(rank->loop, age)->fetched = spot;
    loop_past(rank->loop, age)->window = window;
}

static bool same_result(const past_command_t *one, const past_command_t *other)
{
    return one->has_result && other->has_result && memcmp(one->result, other->result, one->command.bytes) == 0;
}

void loop_note_result(rank_t *rank, uint64_t address, const void *data, int64_t bytes)
{
    loop_t *loop = rank->loop;
    int age = bytes <= MAX_REPEATED_BYTES ? find_fetch(loop, address) : -1;
    past_command_t *fetch = age < 0 ? NULL : loop_past(loop, age);
    if (!fetch || fetch->command.bytes != bytes)
        return;
    memcpy(fetch->result, data, bytes);
    fetch->has_result = true;
    uint64_t first_word = 0;
    memcpy(&first_word, data, MIN(bytes, (int64_t)sizeof first_word));
    digest_at(loop, age)->result = digest_of_word(first_word);
    if (loop->matched <= age)
        return;
    if (!same_result(fetch, loop_past(loop, age + loop->turn_length)))
        loop_note_news(rank, NEWS_OF_MEMORY, true);
    else if (fetch->fetched.owner && fetch->fetched.owner->home)
        neighbourhood_note_waiter(fetch->fetched.owner->home);
}

static bool is_harmless(const past_command_t *past)
{
    const command_t *command = &past->command;
    if (fetches(command))
        return !writes(command) && command->request == NO_REQUEST && !command->list_count && command->blocks <= 1 &&
               past->has_result && past->fetched.owner;
    return command->kind == COMMAND_FLUSH || command->kind == COMMAND_SLEEP || command->kind == COMMAND_COMPUTE ||
           (loop_is_poll(command) && !reads_clock(command));
}

bool loop_is_harmless(const loop_t *loop)
{
    if (!loop_repeats(loop) || loop->polls >= loop->turn_length)
        return false;
    for (int age = 0; age < loop->turn_length; age++)
        if (!is_harmless(loop_past(loop, age)))
            return false;
    return true;
}

past_command_t *loop_extend(loop_t *loop, simtime_t now)
{
    past_command_t next = *loop_past(loop, loop->turn_length - 1);
    /* A rank that has just been switched to is slow, and one that loops would not be. */
    next.command.compute = MIN(next.command.compute, loop_past(loop, 2 * loop->turn_length - 1)->command.compute);
    next.time = now;
    loop->count++;
    loop->matched++;
    loop->unchanged += loop->unchanged > 0;
    loop->quiet++;
    loop->polls = loop_is_poll(&next.command) ? loop->polls + 1 : 0;
    *loop_past(loop, 0) = next;
    *digest_at(loop, 0) = *digest_at(loop, loop->turn_length);
    return loop_past(loop, 0);
}

static bool meets_others(const command_t *command)
{
    return command_family(command->kind) == FAMILY_COLLECTIVE || command->kind == COMMAND_FENCE;
}

/* Whether it writes, and keeps fetching what it has fetched before. A loop in which the ranks meet does not count, as
 * it keeps them in step on a real cluster too. */
static bool retries(const loop_t *loop)
{
    const past_command_t *fetch = loop_repeats(loop) ? find(loop, loop->turn_length, fetches) : NULL;
    if (!fetch || !find(loop, loop->turn_length, writes) || find(loop, loop->turn_length, meets_others))
        return false;
    const digest_t *own = &loop->digests[fetch - loop->history];
    for (int i = 0; fetch->has_result && i < LOOP_HISTORY; i++) {
        const past_command_t *past = &loop->history[i];
        if (memcmp(&loop->digests[i], own, sizeof *own) == 0 && past != fetch && repeats(&fetch->command, past) &&
            same_result(fetch, past))
            return true;
    }
    return false;
}

static bool state_recurs(const loop_t *loop)
{
    for (int age = 1; age < LOOP_HISTORY; age++)
        if (loop_past(loop, age)->fingerprint == loop_past(loop, 0)->fingerprint)
            return loop_past(loop, 0)->fingerprint != 0;
    return false;
}

/* A loop that counts its turns may be a benchmark, whose time must stay as it is. */
static simtime_t drift(rank_t *rank)
{
    loop_t *loop = rank->loop;
    loop->retries++;
    if (state_recurs(loop) ? loop->retries % RETRIES_PER_DRIFT
                           : loop->retries < STATEFUL_RETRIES || loop->retries % STATEFUL_RETRIES_PER_DRIFT)
        return 0;
    uint64_t state = actor_random_state(rank->actor);
    return (simtime_t)(random_fraction(&state) *
                       (double)(loop_past(loop, 0)->time - loop_past(loop, loop->turn_length)->time));
}

simtime_t loop_note_reply(rank_t *rank)
{
    loop_t *loop = rank->loop;
    if (!loop)
        return 0;
    if (rank->last_kind == COMMAND_PROBE && rank->reply.status.source != ANY_PEER)
        loop_note_news(rank, NEWS_OF_MESSAGE, true);
    bool is_retrying = retries(loop);
    bool may_wait = loop->polls > 0 || (loop->is_looping && !find(loop, loop->turn_length, writes));
    loop->wants_fingerprint = is_retrying || (may_wait && (!rank->live->exact || rank->live->measures));
    return is_retrying && command_has(rank->last_kind, TRAIT_COMPLETES) ? drift(rank) : 0;
}

bool loop_explain(const rank_t *rank, finding_t *finding_p)
{
    const loop_t *loop = rank->loop;
    if (rank->computing.is_spinning) {
        *finding_p = (finding_t){rank->number, rank->last_call, rank->last_site,
                                 g_strdup("was its last call; since then it spins on its memory")};
        return true;
    }
    if (loop && !loop->is_waiting && loop->quiet >= SURE_ROW && loop_repeats(loop) && loop_is_deaf(loop)) {
        *finding_p = (finding_t){rank->number, rank->last_call, rank->last_site, g_strdup("sleeps in a loop")};
        return true;
    }
    if (!loop || !loop->is_waiting)
        return false;
    /* It may be stuck in one call of the loop. */
    simtime_t in_call = live_now(rank->live) - loop_past(loop, 0)->time;
    if (!loop->polls && in_call > loop_past(loop, 0)->time - loop->began)
        return false;
    const past_command_t *fetch = loop_repeats(loop) ? find(loop, loop->turn_length, fetches) : NULL;
    command_t named = fetch ? fetch->command : loop_named_poll(rank);
    *finding_p = (finding_t){rank->number, named.call, named.site, NULL};
    if (fetch && fetch->fetched.owner)
        finding_p->text = g_strdup_printf("spins on displacement %" PRId64 " at rank %d of window %d",
                                          named.displacement, fetch->fetched.owner->number, fetch->window);
    else if (fetch)
        finding_p->text =
            g_strdup_printf("spins on displacement %" PRId64 " at its target %d", named.displacement, named.peer);
    else if (loop_only_reads_clock(loop))
        finding_p->text = g_strdup("spins on the clock");
    else if (find(loop, MAX(latest_polls(loop), loop->turn_length), looks_at_memory))
        finding_p->text = g_strdup("spins on its memory");
    else
        finding_p->text = g_strdup("spins, and finds no message or completion");
    return true;
}
