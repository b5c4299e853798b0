#include "live/bursts.h"

#include "base/random.h"
#include "computation/noise.h"

enum { MOST_CONTEXT_BYTES = 16, MOST_POSITIONS = 1 << 16 };

typedef enum { IN_POLL, IN_OTHER_CALL, ENDINGS } ending_t;

typedef struct {
    uint64_t phase, context, next_context, position;
    uint32_t last_place, count;
    bool has_position;
    GHashTable *visits; /* how often it has been at each place, in each context of this phase */

    /* Of the current burst, which may end in either way. */
    bool has_begun;
    uint64_t keys[ENDINGS];
    kept_burst_t *found[ENDINGS];
    simtime_t measured, charged;
} course_t;

/* A call at a site. */
typedef struct {
    unsigned call;
    uint32_t hash; /* of its name, so the same in every run */
    double factor;
} place_facts_t;

struct bursts {
    measuring_t measuring;
    noise_t *noise;
    course_t *courses; /* by rank */
    GArray *places;    /* of place_facts_t, by site */
    bool is_full;

    /* Sums over the bursts. The second and third are of those that were found. */
    double all, found, found_measured, unexplained;
    int64_t found_count;
};

void bursts_init(live_t *live, const measuring_t *measuring)
{
    live->source.measured = (measured_t){.has_doubts = live->measures, .passes = measuring->pass};
    live->bursts = g_new(struct bursts, 1);
    *live->bursts = (struct bursts){.measuring = *measuring,
                                    .noise = noise_new(live->rank_count),
                                    .courses = g_new0(course_t, live->measures ? live->rank_count : 0),
                                    .places = g_array_new(FALSE, TRUE, sizeof(place_facts_t))};
}

void bursts_clear(live_t *live)
{
    struct bursts *bursts = live->bursts;
    for (int rank = 0; live->measures && rank < live->rank_count; rank++)
        g_clear_pointer(&bursts->courses[rank].visits, g_hash_table_unref);
    g_free(bursts->courses);
    g_array_unref(bursts->places);
    noise_free(bursts->noise);
    g_free(bursts);
}

static course_t *course_of(const rank_t *rank)
{
    return &rank->live->bursts->courses[rank->number];
}

static uint64_t mix(uint64_t hash, uint64_t value)
{
    uint64_t state = random_bits(&hash) ^ value;
    return random_bits(&state);
}

static uint64_t hash_bytes(const void *bytes, size_t count)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < count; i++)
        hash = mix(hash, ((const uint8_t *)bytes)[i]);
    return hash;
}

void bursts_note_result(rank_t *rank, const void *bytes, int64_t count)
{
    if (rank->live->bursts->measuring.kept && count <= MOST_CONTEXT_BYTES)
        course_of(rank)->next_context = hash_bytes(bytes, count);
}

static bool ends_phase(command_kind_t kind)
{
    return command_family(kind) == FAMILY_COLLECTIVE || kind == COMMAND_FENCE;
}

/* A collective's result is the same for all ranks, and may differ between runs in its last bits. */
void bursts_note_resume(rank_t *rank)
{
    if (!rank->live->bursts->measuring.kept)
        return;
    course_t *course = course_of(rank);
    if (ends_phase(rank->last_kind))
        course->next_context = 0;
    course->context = course->next_context;
}

static place_facts_t place_of(live_t *live, const command_t *command)
{
    struct bursts *bursts = live->bursts;
    if (bursts->places->len <= command->site)
        g_array_set_size(bursts->places, command->site + 1);
    place_facts_t *place = &g_array_index(bursts->places, place_facts_t, command->site);
    if (place->factor == 0 || place->call != command->call) {
        const factors_t *factors = bursts->measuring.factors;
        g_autofree char *name = factors_name_place(command->call, sites_name(live->sites, command->site));
        *place = (place_facts_t){command->call, (uint32_t)hash_bytes(name, strlen(name)),
                                 factors ? factors_at(factors, name) : 1};
    }
    return *place;
}

static void take_position(course_t *course)
{
    uint64_t place = mix(course->context, course->last_place);
    if (!course->visits)
        course->visits = g_hash_table_new(NULL, NULL);
    gsize visits = GPOINTER_TO_SIZE(g_hash_table_lookup(course->visits, GSIZE_TO_POINTER(place)));
    g_hash_table_insert(course->visits, GSIZE_TO_POINTER(place), GSIZE_TO_POINTER(visits + 1));
    course->position = mix(mix(course->phase, place), visits);
    course->count = 0;
    course->has_position = true;
}

static void begin(rank_t *rank)
{
    const struct bursts *bursts = rank->live->bursts;
    course_t *course = course_of(rank);
    if (course->has_begun || !bursts->measuring.kept)
        return;
    if (!course->has_position)
        take_position(course);
    course->has_begun = true;
    for (ending_t ending = 0; ending < ENDINGS; ending++) {
        course->keys[ending] = mix(mix(course->position, course->context), ending == IN_POLL ? 1 + course->count : 0);
        course->found[ending] = kept_find(bursts->measuring.kept, course->keys[ending], rank->number);
    }
}

/* A burst that lasts far longer than the kept one is another, and may be a wait for a rank that has yet to run. */
static bool may_be(const struct bursts *bursts, const kept_burst_t *burst, simtime_t measured)
{
    return burst && burst->used_in != bursts->measuring.pass && (measured - 5000 * SIMTIME_US) / 8 <= burst->time;
}

/* No more is charged than the burst can come to in the end. */
simtime_t bursts_advance(rank_t *rank, simtime_t measured)
{
    const struct bursts *bursts = rank->live->bursts;
    course_t *course = course_of(rank);
    begin(rank);
    simtime_t least = course->measured += measured;
    for (ending_t ending = 0; ending < ENDINGS; ending++)
        if (may_be(bursts, course->found[ending], course->measured))
            least = MIN(least, course->found[ending]->time);
    if (bursts->measuring.factors)
        least = simtime_scaled(least, bursts->measuring.factors->least);
    simtime_t due = MAX(0, least - course->charged);
    course->charged += due;
    return due;
}

static void count_found(struct bursts *bursts, const kept_burst_t *burst, simtime_t measured)
{
    bursts->unexplained += (double)MAX(0, ABS(measured - burst->time) - noise_limit(MIN(measured, burst->time)));
    bursts->found += (double)(bursts->measuring.reuses ? burst->time : MIN(measured, burst->time));
    bursts->found_measured += (double)measured;
    bursts->found_count++;
}

/* The kept burst that the rank has just done again, or NULL. */
static kept_burst_t *recall(rank_t *rank, ending_t ending, uint32_t end, simtime_t measured)
{
    struct bursts *bursts = rank->live->bursts;
    course_t *course = course_of(rank);
    begin(rank);
    course->count++;
    kept_burst_t *burst = course->found[ending];
    if (!may_be(bursts, burst, measured) || burst->end != end)
        return NULL;
    count_found(bursts, burst, measured);
    burst->used_in = bursts->measuring.pass;
    if (!bursts->measuring.reuses)
        kept_measure_again(burst, measured);
    return burst;
}

/* Returns whether other runs can share it. */
static bool keep(rank_t *rank, ending_t ending, uint32_t end, simtime_t time, simtime_t doubt)
{
    struct bursts *bursts = rank->live->bursts;
    const course_t *course = course_of(rank);
    kept_burst_t burst = {course->keys[ending],
                          rank->number,
                          end,
                          time,
                          doubt,
                          .passes = 1,
                          .used_in = bursts->measuring.pass,
                          .may_move = course->context != 0};
    const kept_burst_t *other = kept_find(bursts->measuring.kept, burst.key, burst.rank);
    if (bursts->measuring.reuses || (other && other->rank == burst.rank))
        return false;
    bursts->is_full |= !kept_add(bursts->measuring.kept, &burst);
    return !bursts->is_full;
}

/* `*time_p` is as measured at first. */
static doubt_t judge(rank_t *rank, const command_t *command, ending_t ending, uint32_t end, simtime_t *time_p)
{
    struct bursts *bursts = rank->live->bursts;
    kept_burst_t *burst = bursts->measuring.kept ? recall(rank, ending, end, *time_p) : NULL;
    *time_p = burst ? burst->time : *time_p;
    simtime_t suspect = noise_judge(bursts->noise, rank->number, command->site, *time_p);
    if (!burst)
        return (doubt_t){suspect, bursts->measuring.kept && keep(rank, ending, end, *time_p, suspect) ? 0 : suspect};
    if (!bursts->measuring.reuses)
        kept_judge(burst, suspect);
    return (doubt_t){.all = MAX(burst->doubt, noise_least_doubt(burst->time))};
}

static bool is_poll(const command_t *command)
{
    return command->kind == COMMAND_POLL || command->kind == COMMAND_CLOCK ||
           (command->kind == COMMAND_PROBE && command->flags & FLAG_IMMEDIATE);
}

static void move_on(course_t *course, const command_t *command, uint32_t place)
{
    if (is_poll(command))
        return;
    course->last_place = place;
    course->has_position = false;
    if (!ends_phase(command->kind) && (!course->visits || g_hash_table_size(course->visits) < MOST_POSITIONS))
        return;
    course->phase++;
    g_clear_pointer(&course->visits, g_hash_table_unref);
}

void bursts_end(rank_t *rank, order_t *order)
{
    struct bursts *bursts = rank->live->bursts;
    command_t *command = &order->command;
    if (!rank->live->measures || command->flags & (FLAG_STATED | FLAG_LEASED | FLAG_CONTINUED))
        return;
    course_t *course = course_of(rank);
    simtime_t time = course->measured + CLAMP(command->compute, 0, SIMTIME_LIMIT);
    bool is_named = bursts->measuring.kept || bursts->measuring.factors;
    place_facts_t place = is_named ? place_of(rank->live, command) : (place_facts_t){.factor = 1};
    if (!is_poll(command) || time > POLL_LOOP_GAP) {
        doubt_t doubt = judge(rank, command, is_poll(command) ? IN_POLL : IN_OTHER_CALL, place.hash, &time);
        bursts->all += (double)time;
        double scale = place.factor * rank->channel->slowness;
        order->doubt = (doubt_t){simtime_scaled(doubt.all, scale), simtime_scaled(doubt.fresh, scale)};
        command->compute = MAX(0, simtime_scaled(time, place.factor) - course->charged);
    }
    course->measured = course->charged = 0;
    course->has_begun = false;
    move_on(course, command, place.hash);
}

/* Very short bursts vary by more than their length. */
static bool did_other_work(const struct bursts *bursts)
{
    double slack = (double)bursts->found_count * (double)SIMTIME_US;
    double least = MIN(bursts->found, bursts->found_measured), most = MAX(bursts->found, bursts->found_measured);
    return bursts->unexplained > 0.1 * bursts->all + (double)noise_limit(0) * 10 || most > 1.5 * least + slack;
}

void bursts_finish(live_t *live)
{
    const struct bursts *bursts = live->bursts;
    const measuring_t *measuring = &bursts->measuring;
    GPtrArray *caveats = live->source.caveats;
    live->source.measured.recalled_share = bursts->all > 0 ? bursts->found / bursts->all : 1;
    if (did_other_work(bursts))
        g_ptr_array_add(caveats,
                        g_strdup(measuring->reuses
                                     ? "The kept computation is far from what this run measured. It is wrong if the "
                                       "program or its input has changed."
                                     : "The passes differ by more than noise explains. If the program does other work "
                                       "in each, as with a seed from the clock, the time is too short: use one pass."));
    if (bursts->is_full)
        g_ptr_array_add(caveats,
                        g_strdup_printf("Only the first %d bursts of computation were kept.", KEPT_MAX_BURSTS));
}
