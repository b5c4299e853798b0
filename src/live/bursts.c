#include "live/bursts.h"

#include "base/arrays.h"
#include "base/real_clock.h"
#include "computation/crowding.h"
#include "computation/noise.h"
#include "computation/tick_search.h"
#include "live/course.h"
#include "live/loop.h"

/* The burst that a rank is in. It may end in either way. */
typedef struct {
    course_t course;
    double factor; /* of the latest call other than a poll, or 0 if it has none of its own */
    bool has_begun;
    bool has_threads; /* as last seen; a rank never loses them */
    uint64_t keys[ENDINGS];
    kept_burst_t *found[ENDINGS];
    simtime_t measured, charged;
} current_t;

/* A call at a site. */
typedef struct {
    bool is_known;
    unsigned call;
    uint32_t digest; /* of its name, so the same in every run */
    double factor;
} place_facts_t;

struct bursts {
    measuring_t measuring;
    noise_t *noise;
    crowding_t *crowding; /* NULL before the first long burst, and unless it may improve the times */
    tick_search_t ticks;
    current_t *current; /* by rank */
    GArray *places;     /* of place_facts_t, by site */
    bool is_full;

    /* Sums of times: as measured, and as they count before their factors. */
    double measured, counted;
    double found, erratic, without_factor; /* parts of the second */
};

void bursts_init(live_t *live, const measuring_t *measuring)
{
    live->source.measured = (measured_t){.has_doubts = live->measures,
                                         .passes = measuring->pass,
                                         .reuses = measuring->reuses,
                                         .has_least_times = measuring->pass > 1};
    live->bursts = g_new(struct bursts, 1);
    *live->bursts = (struct bursts){.measuring = *measuring,
                                    .noise = noise_new(live->rank_count),
                                    .current = g_new0(current_t, live->measures ? live->rank_count : 0),
                                    .places = g_array_new(FALSE, TRUE, sizeof(place_facts_t))};
}

void bursts_clear(live_t *live)
{
    struct bursts *bursts = live->bursts;
    for (int rank = 0; live->measures && rank < live->rank_count; rank++)
        course_clear(&bursts->current[rank].course);
    g_free(bursts->current);
    g_array_unref(bursts->places);
    noise_free(bursts->noise);
    g_clear_pointer(&bursts->crowding, crowding_free);
    g_free(bursts);
}

static void follow_ticks(live_t *live)
{
    struct bursts *bursts = live->bursts;
    int64_t known = bursts->ticks.tick_ns;
    tick_search_follow(&bursts->ticks, real_clock_ns);
    if (bursts->ticks.tick_ns != known)
        live->carrier->roster->tick_ns = bursts->ticks.tick_ns;
}

static current_t *current_of(const rank_t *rank)
{
    return &rank->live->bursts->current[rank->number];
}

/* Threads that wait for each other by spinning would take longer on fewer cores. */
static bool may_be_confined(const rank_t *rank)
{
    return rank->attached && !rank->finalized && !rank->has_threads && !current_of(rank)->has_threads;
}

/* It takes a system call, which is too slow for every turn. */
static void look_for_threads(rank_t *rank)
{
    if (may_be_confined(rank))
        current_of(rank)->has_threads = CARRY(rank, has_threads);
}

static void confine(rank_t *rank, int cores)
{
    CARRY(rank, confine, may_be_confined(rank) ? cores : 0);
}

void bursts_begin_turn(rank_t *rank)
{
    struct bursts *bursts = rank->live->bursts;
    if (!bursts->measuring.is_raw)
        follow_ticks(rank->live);
    if (bursts->crowding)
        confine(rank, crowding_begin_turn(bursts->crowding, rank->number));
}

/* In the middle of a burst a trial may be given up, or the rank may start threads. */
static void review_cores(rank_t *rank, simtime_t measured)
{
    crowding_t *crowding = rank->live->bursts->crowding;
    if (!crowding)
        return;
    int cores = crowding_advance(crowding, rank->number, measured);
    if (cores)
        look_for_threads(rank);
    confine(rank, cores);
}

void bursts_note_data(rank_t *rank, uint64_t address, const void *bytes, int64_t count)
{
    if (rank->live->bursts->measuring.kept)
        course_note_data(&current_of(rank)->course, address, bytes, count);
}

void bursts_note_completion(rank_t *rank, const completion_t *completion)
{
    if (rank->live->bursts->measuring.kept)
        course_note_envelope(&current_of(rank)->course, completion);
}

/* Factors may have been fitted to the line of the library that makes the call. */
static double find_factor(const factors_t *factors, const char *name, unsigned call, const call_path_t *path)
{
    g_autofree char *inner = path ? factors_name_place(call, frame_place(path->frames)) : NULL;
    double factor = factors_at(factors, name);
    return factor > 0 || !inner ? factor : factors_at(factors, inner);
}

static place_facts_t place_of(live_t *live, const command_t *command)
{
    struct bursts *bursts = live->bursts;
    const factors_t *factors = bursts->measuring.factors;
    if (!factors && !bursts->measuring.kept)
        return (place_facts_t){0};
    place_facts_t *place = ARRAY_REACH(&bursts->places, place_facts_t, command->site);
    if (!place->is_known || place->call != command->call) {
        g_autofree char *name = factors_name_place(command->call, sites_name(live->sites, command->site));
        *place = (place_facts_t){
            true, command->call, (uint32_t)course_digest(name, strlen(name)),
            factors ? find_factor(factors, name, command->call, sites_path(live->sites, command->site)) : 0};
    }
    return *place;
}

static double factor_of(const rank_t *rank)
{
    const factors_t *factors = rank->live->bursts->measuring.factors;
    return !factors ? 1 : current_of(rank)->factor > 0 ? current_of(rank)->factor : factors->otherwise;
}

/* A rank with other neighbours on its host may have other threads, or another role. */
static void begin(rank_t *rank)
{
    kept_t *kept = rank->live->bursts->measuring.kept;
    current_t *current = current_of(rank);
    if (current->has_begun || !kept)
        return;
    current->has_begun = true;
    course_begin_burst(&current->course, &rank->reply, current->keys);
    for (ending_t ending = 0; ending < ENDINGS; ending++) {
        current->keys[ending] += (uint64_t)rank->actor->neighbours << 32;
        current->found[ending] = kept_find(kept, current->keys[ending], rank->number);
    }
}

/* A burst that lasts far longer than the kept one is another, and may be a wait for a rank that has yet to run. Runs
 * that are to be compared allow for more: a storm of page faults, or a slow write to a file. */
static bool is_far_longer(const struct bursts *bursts, simtime_t measured, const kept_burst_t *burst)
{
    simtime_t slack = (bursts->measuring.reuses ? 100000 : 5000) * SIMTIME_US;
    return (measured - slack) / 8 > burst->time;
}

/* No more is charged than the burst can come to in the end. */
simtime_t bursts_advance(rank_t *rank, simtime_t measured)
{
    current_t *current = current_of(rank);
    begin(rank);
    review_cores(rank, measured);
    simtime_t least = current->measured += measured;
    for (ending_t ending = 0; ending < ENDINGS; ending++)
        if (current->found[ending] && !is_far_longer(rank->live->bursts, current->measured, current->found[ending]))
            least = MIN(least, current->found[ending]->time);
    simtime_t due = MAX(0, simtime_scaled(least, factor_of(rank)) - current->charged);
    current->charged += due;
    return due;
}

/* The kept burst that the rank has just done again, or NULL. */
static kept_burst_t *recall(rank_t *rank, ending_t ending, uint32_t end, simtime_t measured)
{
    struct bursts *bursts = rank->live->bursts;
    kept_burst_t *burst = current_of(rank)->found[ending];
    if (!burst || burst->used_in == bursts->measuring.pass || burst->end != end)
        return NULL;
    burst->used_in = bursts->measuring.pass;
    bool is_other = is_far_longer(bursts, measured, burst);
    if (bursts->measuring.reuses) {
        bursts->erratic += (double)kept_gross_difference(burst, measured);
    } else if (!kept_compare(bursts->measuring.kept, burst, measured) || is_other) {
        bursts->erratic += (double)measured;
        return NULL;
    }
    if (is_other)
        return NULL;
    if (!bursts->measuring.reuses)
        kept_measure_again(burst, measured);
    bursts->found += (double)burst->time;
    rank->live->source.measured.has_least_times |= burst->passes > 1;
    return burst;
}

/* Returns whether other runs can share it. */
static bool keep(rank_t *rank, ending_t ending, uint32_t end, simtime_t time, simtime_t doubt)
{
    struct bursts *bursts = rank->live->bursts;
    const current_t *current = current_of(rank);
    kept_burst_t burst = {current->keys[ending],
                          rank->number,
                          end,
                          time,
                          doubt,
                          .passes = 1,
                          .used_in = bursts->measuring.pass,
                          .may_move = current->course.context != 0};
    const kept_burst_t *other = kept_find(bursts->measuring.kept, burst.key, burst.rank);
    if (bursts->measuring.reuses || (other && other->rank == burst.rank))
        return false;
    bursts->is_full |= !kept_add(bursts->measuring.kept, &burst);
    return !bursts->is_full;
}

/* How much of a measured time is known to come from other ranks that ran beside it. */
static simtime_t judge_crowding(rank_t *rank, unsigned site, simtime_t measured)
{
    live_t *live = rank->live;
    struct bursts *bursts = live->bursts;
    if (measured < CROWDING_LEAST_BURST || bursts->measuring.is_raw || bursts->measuring.reuses ||
        live->carrier->cores < 2)
        return 0;
    look_for_threads(rank);
    if (!may_be_confined(rank))
        return 0;
    if (!bursts->crowding)
        bursts->crowding = crowding_new(live->rank_count, live->carrier->cores);
    return crowding_judge(bursts->crowding, rank->number, site, measured);
}

/* `*time_p` is as measured at first. */
static doubt_t judge(rank_t *rank, const command_t *command, uint32_t end, simtime_t *time_p)
{
    struct bursts *bursts = rank->live->bursts;
    ending_t ending = loop_is_poll(command) ? IN_POLL : IN_OTHER_CALL;
    bool has_key = bursts->measuring.kept && (ending != IN_POLL || *time_p >= COURSE_LEAST_WORK);
    kept_burst_t *burst = has_key ? recall(rank, ending, end, *time_p) : NULL;
    simtime_t crowded = judge_crowding(rank, command->site, *time_p);
    bursts->measured += (double)*time_p;
    *time_p = burst ? burst->time : *time_p;
    bursts->counted += (double)*time_p;
    bursts->without_factor += current_of(rank)->factor > 0 ? 0 : (double)*time_p;
    simtime_t suspect = noise_judge(bursts->noise, rank->number, command->site, *time_p);
    suspect = MAX(suspect, MIN(crowded, *time_p));
    if (!burst)
        return (doubt_t){suspect, has_key && keep(rank, ending, end, *time_p, suspect) ? 0 : suspect};
    if (!bursts->measuring.reuses)
        kept_judge(bursts->measuring.kept, burst, suspect);
    return (doubt_t){.all = MAX(burst->doubt, noise_least_doubt(burst->time))};
}

void bursts_end(rank_t *rank, order_t *order)
{
    command_t *command = &order->command;
    if (!rank->live->measures || command->thread || command->flags & (FLAG_STATED | FLAG_LEASED | FLAG_CONTINUED))
        return;
    current_t *current = current_of(rank);
    simtime_t time = current->measured + CLAMP(command->compute, 0, SIMTIME_LIMIT);
    place_facts_t place = place_of(rank->live, command);
    begin(rank);
    if (!loop_is_poll(command) || time > POLL_LOOP_GAP) {
        doubt_t doubt = judge(rank, command, place.digest, &time);
        double scale = factor_of(rank) * rank->channel->slowness;
        order->doubt = (doubt_t){simtime_scaled(doubt.all, scale), simtime_scaled(doubt.fresh, scale)};
        command->compute = MAX(0, simtime_scaled(time, factor_of(rank)) - current->charged);
    }
    if (rank->live->bursts->measuring.kept)
        course_end_burst(&current->course, time, command, place.digest);
    if (factors_begin_at(command))
        current->factor = place.factor;
    current->measured = current->charged = 0;
    current->has_begun = false;
}

static void add_caveat(live_t *live, const char *text)
{
    g_ptr_array_add(live->source.caveats, g_strdup(text));
}

void bursts_finish(live_t *live)
{
    const struct bursts *bursts = live->bursts;
    const measuring_t *measuring = &bursts->measuring;
    double counted = MAX(bursts->counted, 1), ratio = MAX(bursts->measured, 1) / counted;
    live->source.measured.recalled_share = bursts->found / counted;
    live->source.measured.ratio_to_measured = 1 / ratio;
    bool is_erratic = bursts->erratic > (measuring->reuses ? 0.25 : 0.05) * counted;
    if (measuring->reuses && (is_erratic || ratio > 2 || ratio < 0.5))
        add_caveat(live,
                   "The kept computation is far from what this run measured, and is wrong if the program now does "
                   "other work. A sweep measures each run under --measure-each.");
    else if (is_erratic)
        add_caveat(live, "The passes differ by more than noise explains, as with a seed from the clock or input from a "
                         "pipe. The time may be too short: compare it with that of one pass.");
    if (measuring->factors && g_hash_table_size(measuring->factors->of_place) > 1 &&
        bursts->without_factor > counted / 2)
        add_caveat(live, "Most computation follows calls that have no factor of their own. Fit the factors anew if the "
                         "program's lines have moved.");
    if (bursts->is_full)
        g_ptr_array_add(live->source.caveats,
                        g_strdup_printf("Only the first %d bursts of computation were kept.", KEPT_MAX_BURSTS));
}
