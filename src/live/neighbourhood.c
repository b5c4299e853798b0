#include "live/neighbourhood.h"

#include "base/units.h"
#include "engine/host_costs.h"
#include "engine/polling.h"
#include "live/accesses.h"
#include "live/behind.h"
#include "live/computing.h"
#include "live/memory.h"
#include "live/queue.h"
#include "live/shortcuts.h"

/* Shared windows this small hold flags and locks, and no arrays. */
enum { FLAG_WINDOW_BYTES = 32 << 10 };

/* The part of a run's time that may rest on stores whose time is not known. */
enum { TOLERATED_DOUBT_PARTS = 20 };

static void free_neighbourhood(void *argument)
{
    neighbourhood_t *place = argument;
    g_ptr_array_unref(place->members);
    g_ptr_array_unref(place->behind);
    g_ptr_array_unref(place->early);
    watched_clear(&place->watched);
    shared_clear(&place->shared);
    g_free(place);
}

void neighbourhoods_init(live_t *live)
{
    live->neighbourhoods = g_ptr_array_new_with_free_func(free_neighbourhood);
    live->shared_by_host = g_hash_table_new(NULL, NULL);
}

void neighbourhoods_clear(live_t *live)
{
    g_ptr_array_unref(live->neighbourhoods);
    g_hash_table_unref(live->shared_by_host);
}

static neighbourhood_t *new_neighbourhood(live_t *live, bool is_shared)
{
    neighbourhood_t *place = g_new(neighbourhood_t, 1);
    *place = (neighbourhood_t){
        .members = g_ptr_array_new(), .behind = g_ptr_array_new(), .early = g_ptr_array_new(), .is_shared = is_shared};
    g_ptr_array_add(live->neighbourhoods, place);
    return place;
}

/* A rank may take others off the list, since it may turn out to have stored. */
static void for_each_behind(neighbourhood_t *place, void (*visit)(rank_t *rank))
{
    if (!place->behind->len)
        return;
    g_autoptr(GPtrArray) ranks = g_ptr_array_copy(place->behind, NULL, NULL);
    for (guint i = 0; i < ranks->len; i++)
        visit(ranks->pdata[i]);
}

static void move_to(rank_t *rank, neighbourhood_t *place)
{
    neighbourhood_end_slice(rank);
    if (rank->home) {
        for_each_behind(rank->home, behind_wake);
        place->is_awaited |= rank->home->is_awaited;
    }
    rank->home = place;
    g_ptr_array_add(place->members, rank);
    place->loopers += rank->loop && rank->loop->is_looping;
}

void neighbourhood_review(rank_t *rank)
{
    live_t *live = rank->live;
    if (!(rank->home && rank->home->is_shared) && watch_shares_memory(rank)) {
        void *host = GINT_TO_POINTER(live->job->setup.host_of[rank->number]);
        if (!g_hash_table_contains(live->shared_by_host, host))
            g_hash_table_insert(live->shared_by_host, host, new_neighbourhood(live, true));
        move_to(rank, g_hash_table_lookup(live->shared_by_host, host));
    } else if (!rank->home && (rank->actor->windows.first || rank->actor->windows.capacity)) {
        move_to(rank, new_neighbourhood(live, false));
    }
    if (rank->home)
        rank->home->needs_review = true;
}

static bool has_flag_windows(const neighbourhood_t *place)
{
    return place->shared.bytes > 0 && place->shared.bytes <= FLAG_WINDOW_BYTES;
}

/* It waits until it is needed, since all members make and free a window together. */
static void bring_up_to_date(neighbourhood_t *place)
{
    if (!place->needs_review)
        return;
    place->needs_review = place->has_copy = place->has_watched_copy = false;
    watched_review(&place->watched, place->members);
    if (place->is_shared)
        shared_review(&place->shared, place->members);
    if (has_flag_windows(place))
        ((rank_t *)place->members->pdata[0])->live->source.has_shared_flags = true;
}

bool neighbourhood_is_exposed(const rank_t *rank)
{
    return rank->home && (rank->home->is_shared || rank->live->has_locks);
}

bool neighbourhood_has_flags(const rank_t *rank)
{
    return rank->home && has_flag_windows(rank->home);
}

static bool pays_for_stores(const rank_t *rank)
{
    return has_flag_windows(rank->home) && actor_shares_memory(rank->actor);
}

bool neighbourhood_takes_turns(const rank_t *rank)
{
    const neighbourhood_t *home = rank->home;
    return neighbourhood_is_exposed(rank) &&
           (rank->live->exact || home->is_awaited || home->behind->len > 0 || has_flag_windows(home));
}

/* What a member has done unawaited may be a store that nobody has been told of. */
static bool hold_members(neighbourhood_t *place)
{
    bool all = true;
    for (guint i = 0; i < place->members->len; i++) {
        rank_t *member = place->members->pdata[i];
        if (!member->computing.runs_freely)
            continue;
        all &= computing_hold(member);
        if (member->slice.is_open)
            member->slice.stored_at = ++member->live->stores;
    }
    return all;
}

void neighbourhood_note_waiter(neighbourhood_t *place)
{
    if (!place->is_awaited)
        hold_members(place);
    place->is_awaited = true;
}

bool neighbourhood_add_behind(neighbourhood_t *place, rank_t *rank)
{
    if (place->behind->len && place->behind->pdata[place->behind->len - 1] == rank)
        return true;
    g_ptr_array_add(place->behind, rank);
    return place->behind->len > 1 || hold_members(place);
}

bool neighbourhood_remove_behind(neighbourhood_t *place, rank_t *rank)
{
    return g_ptr_array_remove_fast(place->behind, rank);
}

void neighbourhood_tell(rank_t *rank, news_t news, bool is_own)
{
    bool takes_time = news == NEWS_TO_SERVE || news == NEWS_OF_WORK;
    /* A repeating rank's commands serve messages by themselves, and a spinning one serves none. */
    if (takes_time && rank->behind.kind != PARKED && !rank->guesses)
        return;
    if (news == NEWS_TO_SERVE && (rank->guesses ? rank->actor->is_deaf : rank->behind.only_deaf_polls))
        return;
    if (takes_time && rank->guesses)
        shortcuts_miss(rank, MISSED_GUESS);
    behind_wake(rank);
    loop_note_news(rank, news, is_own);
}

static void wake_if_outdated(rank_t *rank)
{
    if (rank->behind.kind == REPEATING && !behind_results_hold(rank))
        behind_wake(rank);
}

static void announce_store(rank_t *rank)
{
    neighbourhood_t *home = rank->home;
    for (guint i = 0; (home->loopers || home->behind->len) && i < home->members->len; i++)
        if (home->members->pdata[i] != rank)
            neighbourhood_tell(home->members->pdata[i], NEWS_OF_MEMORY, false);
}

static void copy_shared(rank_t *rank, bool is_needed)
{
    neighbourhood_t *home = rank->home;
    home->has_copy = home->is_shared && is_needed;
    if (home->has_copy)
        shared_copy(&home->shared);
}

void neighbourhood_before_run(rank_t *rank)
{
    live_t *live = rank->live;
    neighbourhood_t *home = rank->home;
    if (!rank->computing.runs_freely)
        neighbourhood_end_slice(rank);
    if (!neighbourhood_is_exposed(rank))
        return;
    for_each_behind(home, behind_catch_up);
    bring_up_to_date(home);
    bool may_take_time = live->measures || (!live->exact && (!home->is_awaited || home->loopers));
    if (!home->open_slices && (home->has_watched_copy = may_take_time))
        watched_copy(&home->watched);
    bool has_lookers = home->behind->len || (home->loopers && (live->measures || !live->exact));
    copy_shared(rank, has_lookers || pays_for_stores(rank) || (live->measures && has_flag_windows(home)));
    if (!rank->slice.is_open) {
        rank->slice = (slice_t){.is_open = true};
        home->open_slices++;
    }
}

static bool is_awaited_slice(const rank_t *member, const rank_t *rank)
{
    const slice_t *slice = &member->slice;
    return member != rank && slice->is_open && slice->stored_at > rank->early.after &&
           slice->stored_at <= rank->early.up_to;
}

static bool is_early(const rank_t *rank)
{
    const neighbourhood_t *place = rank->early.place;
    for (guint i = 0; place && place->open_slices && i < place->members->len; i++)
        if (is_awaited_slice(place->members->pdata[i], rank))
            return true;
    return false;
}

static void doubt(rank_t *storer)
{
    if (!storer->live->measures)
        shortcuts_miss(storer, storer->slice.is_guessed ? MISSED_GUESS : MISSED_STORE);
    else if (!storer->slice.doubted_since)
        storer->slice.doubted_since = MAX(1, live_now(storer->live));
}

/* Waiting makes the time right if the store came at the end of its slice, as one before a call does. */
static void note_early(rank_t *rank, early_t early)
{
    rank->early = early;
    for (guint i = 0; i < early.place->members->len; i++) {
        rank_t *member = early.place->members->pdata[i];
        if (is_awaited_slice(member, rank) && (member->slice.was_cut || !rank->live->measures))
            doubt(member);
    }
}

/* A rank that was not seen to wait may have found its flag set at the first look. */
static void doubt_open_stores(const rank_t *rank)
{
    for (guint i = 0; i < rank->home->members->len; i++) {
        rank_t *member = rank->home->members->pdata[i];
        const slice_t *slice = &member->slice;
        if (member != rank && slice->is_open && (rank->live->measures ? slice->stored_for_certain : slice->stored_at))
            doubt(member);
    }
}

static void note_shared_stores(rank_t *rank, sequel_t sequel, bool has_leased_polls)
{
    neighbourhood_t *home = rank->home;
    bool stored = home->has_copy && shared_has_changed(&home->shared);
    if (stored && pays_for_stores(rank))
        shared_report_stores(&home->shared, rank);
    bool moves_on = !sequel.continues || sequel.changes_state || stored;
    /* A loop that works and stores in each turn has not waited for the others. */
    bool was_waiting = sequel.was_waiting && !(rank->has_just_stored && rank->live->measures);
    rank->has_just_stored = stored && sequel.continues;
    if (moves_on && home->open_slices > 1 && was_waiting)
        note_early(rank, (early_t){.place = home, .after = sequel.stores_seen, .up_to = rank->live->stores});
    else if (moves_on && home->open_slices > 1 && sequel.was_idling && rank->live->measures && has_flag_windows(home))
        note_early(rank, (early_t){.place = home, .up_to = rank->live->stores});
    else if (moves_on && home->open_slices > 1)
        doubt_open_stores(rank);

    bool is_blind = home->shared.is_partial || !home->has_copy;
    if (is_blind && !moves_on && home->behind->len && rank->loop && rank->loop->is_waiting &&
        !loop_is_stateless(rank->loop))
        rank->live->has_blind_loop |= loop_is_quiet(rank->loop) && !loop_reads_clock(rank->loop);
    if (!stored && !(is_blind && (moves_on || has_leased_polls)))
        return;
    rank->slice.stored_at = ++rank->live->stores;
    rank->slice.stored_for_certain |= stored;
    announce_store(rank);
}

void neighbourhood_after_run(rank_t *rank, sequel_t sequel, bool has_leased_polls)
{
    if (!rank->slice.is_open)
        return;
    rank->slice.is_guessed |= rank->guesses;
    if (rank->home->is_shared && !rank->home->needs_review)
        note_shared_stores(rank, sequel, has_leased_polls);
    for_each_behind(rank->home, wake_if_outdated);
}

void neighbourhood_before_catch_up(rank_t *rank)
{
    neighbourhood_t *home = rank->home;
    if (!neighbourhood_is_exposed(rank))
        return;
    bring_up_to_date(home);
    copy_shared(rank, true);
    if (!home->is_shared)
        watched_copy(&home->watched);
}

bool neighbourhood_after_catch_up(rank_t *rank, bool stays_in_loop)
{
    neighbourhood_t *home = rank->home;
    if (!neighbourhood_is_exposed(rank))
        return false;
    bool stored = home->is_shared ? shared_has_changed(&home->shared) : watched_has_changed(&home->watched);
    if (home->is_shared && (stored || !stays_in_loop))
        announce_store(rank);
    return stored;
}

static void settle_doubt(rank_t *rank)
{
    live_t *live = rank->live;
    live->doubt += MAX(0, live_now(live) - MAX(rank->slice.doubted_since, live->doubted_until));
    live->doubted_until = live_now(live);
}

void neighbourhood_end_slice(rank_t *rank)
{
    neighbourhood_t *home = rank->home;
    if (!rank->slice.is_open)
        return;
    if (rank->slice.doubted_since)
        settle_doubt(rank);
    rank->slice = (slice_t){0};
    if (--home->open_slices && home->has_watched_copy)
        watched_copy(&home->watched);
    for (guint i = home->early->len; i-- > 0;) {
        rank_t *waiter = home->early->pdata[i];
        if (is_early(waiter))
            continue;
        g_ptr_array_remove_index_fast(home->early, i);
        polling_end_at(waiter->actor, live_now(rank->live) + waiter->early.lag);
        waiter->early = (early_t){0};
    }
}

bool neighbourhood_wait_for_stores(rank_t *rank, command_t *command_p)
{
    if (!is_early(rank)) {
        rank->early.place = NULL;
        return false;
    }
    g_ptr_array_add(rank->early.place->early, rank);
    rank->early.is_waiting = true;
    *command_p = loop_named_poll(rank);
    command_p->flags |= FLAG_OPEN_ENDED;
    return true;
}

static spot_t spot_of(live_t *live, const target_bytes_t *bytes)
{
    rank_t *owner = &live->ranks[bytes->target];
    if (bytes->is_scattered)
        return (spot_t){owner, 0, INT64_MAX};
    uint64_t address = bytes->mapped ? memory_address_of(owner, bytes->mapped) : bytes->address;
    return (spot_t){address ? owner : NULL, address, bytes->bytes};
}

/* The calls that it has run ahead through may wait for the origin, and the store may lie anywhere among them. */
static bool has_run_ahead(const rank_t *rank)
{
    const command_t *current = &rank->actor->order.command;
    return (!rank->is_inserted && !(current->flags & FLAG_AWAITED) && !command_has(current->kind, TRAIT_PASSES_TIME)) ||
           queue_has_posted(rank->channel->queue, rank->channel->queued, rank->taken);
}

static void fetched_early(rank_t *origin, neighbourhood_t *place)
{
    live_t *live = origin->live;
    neighbourhood_note_waiter(place);
    for (guint i = 0; i < place->members->len; i++) {
        rank_t *member = place->members->pdata[i];
        if (member == origin || !member->slice.is_open)
            continue;
        if (has_run_ahead(member)) {
            shortcuts_miss(member, MISSED_STORE);
            return;
        }
        if (!member->slice.stored_at)
            member->slice.stored_at = ++live->stores;
    }
    if (!origin->early.is_waiting && !origin->has_postponed)
        note_early(origin, (early_t){place, 0, live->stores, .lag = origin->last_took});
}

void neighbourhood_before_fetch(source_t *source, const target_bytes_t *bytes)
{
    live_t *live = (live_t *)source;
    rank_t *origin = &live->ranks[bytes->origin];
    neighbourhood_t *place = live->ranks[bytes->target].home;
    spot_t spot = spot_of(live, bytes);
    if (!place || !bytes->is_passive || bytes->is_scattered || !spot.owner)
        return;
    if (spot.bytes <= MAX_REPEATED_BYTES)
        loop_note_fetch(origin, bytes->result_address, spot, bytes->window);
    bring_up_to_date(place);
    bool others_are_ahead = place->open_slices > (origin->home == place && origin->slice.is_open);
    if (watched_fetch(&place->watched, spot, bytes->room_before, bytes->room_after,
                      others_are_ahead && place->has_watched_copy))
        fetched_early(origin, place);
}

void neighbourhood_before_update(source_t *source, const target_bytes_t *bytes)
{
    live_t *live = (live_t *)source;
    neighbourhood_t *place = live->ranks[bytes->target].home;
    if (!place)
        return;
    for (guint i = 0; (place->loopers || place->behind->len) && i < place->members->len; i++) {
        rank_t *member = place->members->pdata[i];
        if (bytes->is_passive || member->behind.kind != IN_STEP)
            neighbourhood_tell(member, NEWS_OF_MEMORY, true);
    }
    for (guint i = place->behind->len; i-- > 0; i = MIN(i, place->behind->len)) {
        rank_t *rank = place->behind->pdata[i];
        if (place->is_shared || behind_fetches(rank, spot_of(live, bytes)))
            behind_wake(rank);
    }
}

void neighbourhood_after_update(source_t *source, const target_bytes_t *bytes)
{
    live_t *live = (live_t *)source;
    neighbourhood_t *place = live->ranks[bytes->target].home;
    if (place && place->open_slices && !place->needs_review)
        watched_update(&place->watched, spot_of(live, bytes));
    accesses_note_update(live, bytes);
}

void neighbourhoods_add_caveat(live_t *live)
{
    if (live->doubt > live->job->finish / TOLERATED_DOUBT_PARTS)
        g_ptr_array_add(
            live->source.caveats,
            g_strdup_printf("Ranks may have seen stores to windows before their time, so the time may be off by %s or "
                            "more. Call MPI_Win_sync after each store that others wait for, and run on an idle "
                            "machine, or state the computation with rmasim_compute.",
                            units_format(simtime_to_seconds(live->doubt), UNIT_TIME).text));
    if (live->has_blind_loop)
        g_ptr_array_add(live->source.caveats,
                        g_strdup("A loop that polls may have stored to a large shared window, which its neighbours "
                                 "would have seen late. --exact takes no such shortcut."));
}
