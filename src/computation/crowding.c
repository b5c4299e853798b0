#include "computation/crowding.h"

#include "base/arrays.h"

#include <glib.h>
#include <math.h>
#include <stdbool.h>

enum { MAX_HALVINGS = 16, LEAST_PAIRS = 4 };

/* Trials of fewer cores cost wall time, and those of more cores bring the error back, so both grow rare. */
enum { TRIAL_SPACING = 4, FIRST_ROUND_ON_MORE_CORES = 32 };
/* Later trials of fewer cores take several rounds, to meet each part of the program's loop. */
enum { ROUNDS_PER_ROUND_OF_TRIAL = 8, LONGEST_TRIAL = 8 };

#define LEAST_SLOWDOWN 1.1
#define MOST_WALL_TIME 2.0
/* Of a round of a trial, in times the long bursts before it. */
#define MOST_TRIAL_WORK 2.0

/* A rank's latest long burst before a call. */
typedef struct {
    float time; /* 0 if there has been none */
    int halvings;
    bool is_first; /* and so perhaps slowed by touching its memory for the first time */
} latest_t;

/* Of pairs of such bursts, one on some number of cores and one on half of them. */
typedef struct {
    int64_t pairs;
    double weight, log_ratios;
} sums_t;

typedef struct {
    sums_t all, warm; /* the second has no first bursts */
    bool was_tried;
} comparison_t;

struct crowding {
    int ranks, cores;
    int chosen;      /* halvings */
    int in_round;    /* the same, unless it is a trial */
    int *in_turn;    /* the same, by rank */
    GArray **latest; /* of latest_t, by rank and site */
    int64_t bursts, next_on_fewer, next_on_more;
    double judged, left_for_trial;          /* computation */
    comparison_t comparisons[MAX_HALVINGS]; /* by the halvings of their larger number */
};

crowding_t *crowding_new(int ranks, int cores)
{
    crowding_t *crowding = g_new(crowding_t, 1);
    *crowding = (crowding_t){.ranks = ranks,
                             .cores = MIN(MIN(ranks, cores), 1 << (MAX_HALVINGS - 1)),
                             .in_turn = g_new0(int, ranks),
                             .latest = g_new0(GArray *, ranks),
                             .next_on_fewer = TRIAL_SPACING,
                             .next_on_more = FIRST_ROUND_ON_MORE_CORES};
    return crowding;
}

void crowding_free(crowding_t *crowding)
{
    for (int rank = 0; rank < crowding->ranks; rank++)
        g_clear_pointer(&crowding->latest[rank], g_array_unref);
    g_free(crowding->latest);
    g_free(crowding->in_turn);
    g_free(crowding);
}

/* Rounded up, since one of three cores would take thrice the time. */
static int cores_after(const crowding_t *crowding, int halvings)
{
    return ((crowding->cores - 1) >> halvings) + 1;
}

static int cores_of(const crowding_t *crowding, int rank)
{
    return crowding->in_turn[rank] ? cores_after(crowding, crowding->in_turn[rank]) : 0;
}

int crowding_begin_turn(crowding_t *crowding, int rank)
{
    crowding->in_turn[rank] = crowding->in_round;
    return cores_of(crowding, rank);
}

/* A trial that outgrows the run so far has met another phase of the program, and has nothing to compare it with. */
int crowding_advance(crowding_t *crowding, int rank, simtime_t time)
{
    if (crowding->in_round > crowding->chosen && (crowding->left_for_trial -= (double)time) < 0) {
        crowding->in_round = crowding->chosen;
        crowding->comparisons[crowding->chosen].was_tried = false;
        for (int each = 0; each < crowding->ranks; each++)
            crowding->in_turn[each] = MIN(crowding->in_turn[each], crowding->chosen);
    }
    return cores_of(crowding, rank);
}

static bool is_warm(const comparison_t *comparison)
{
    return comparison->warm.pairs >= LEAST_PAIRS;
}

/* How many times as long bursts take as after one more halving, or 1 unless that is clear. */
static double slowdown(const crowding_t *crowding, int halvings)
{
    const comparison_t *comparison = &crowding->comparisons[halvings];
    const sums_t *sums = is_warm(comparison) ? &comparison->warm : &comparison->all;
    double ratio = sums->pairs >= LEAST_PAIRS ? exp(sums->log_ratios / sums->weight) : 1;
    return ratio >= LEAST_SLOWDOWN ? ratio : 1;
}

/* A pair counts for at most a factor of two, since its bursts may have done different work. */
static void add_pair(sums_t *sums, double on_more, double on_fewer)
{
    double weight = MIN(on_more, on_fewer);
    sums->pairs++;
    sums->weight += weight;
    sums->log_ratios += weight * log(CLAMP(on_more / on_fewer, 0.5, 2));
}

static void compare(crowding_t *crowding, latest_t on_more, latest_t on_fewer)
{
    comparison_t *comparison = &crowding->comparisons[on_more.halvings];
    add_pair(&comparison->all, on_more.time, on_fewer.time);
    if (!on_more.is_first && !on_fewer.is_first)
        add_pair(&comparison->warm, on_more.time, on_fewer.time);
}

static void remember(crowding_t *crowding, int rank, unsigned site, latest_t burst)
{
    latest_t *before = ARRAY_REACH(&crowding->latest[rank], latest_t, site);
    burst.is_first = before->time == 0;
    if (!burst.is_first && before->halvings + 1 == burst.halvings)
        compare(crowding, *before, burst);
    if (!burst.is_first && before->halvings == burst.halvings + 1)
        compare(crowding, burst, *before);
    *before = burst;
}

static int choose(const crowding_t *crowding)
{
    int halvings = 0;
    for (double wall_time = 1; slowdown(crowding, halvings) > 1; halvings++) {
        wall_time *= 2 / slowdown(crowding, halvings);
        if (wall_time > MOST_WALL_TIME)
            break;
    }
    return halvings;
}

static void begin_round(crowding_t *crowding, int64_t round)
{
    int chosen = crowding->chosen = crowding->in_round = choose(crowding);
    crowding->left_for_trial = MOST_TRIAL_WORK * crowding->judged;
    comparison_t *next = &crowding->comparisons[chosen];
    bool is_due_on_fewer = round >= crowding->next_on_fewer, is_due_on_more = round == crowding->next_on_more;
    if (round - crowding->next_on_fewer == MIN(crowding->next_on_fewer / ROUNDS_PER_ROUND_OF_TRIAL, LONGEST_TRIAL - 1))
        crowding->next_on_fewer *= TRIAL_SPACING;
    crowding->next_on_more *= is_due_on_more ? TRIAL_SPACING : 1;
    if (chosen > 0 && (is_due_on_more || (is_due_on_fewer && !is_warm(&crowding->comparisons[chosen - 1])))) {
        crowding->in_round--;
    } else if ((is_due_on_fewer || !next->was_tried) && cores_after(crowding, chosen) > 1) {
        crowding->in_round++;
        next->was_tried = true;
    }
}

simtime_t crowding_judge(crowding_t *crowding, int rank, unsigned site, simtime_t burst)
{
    int halvings = crowding->in_turn[rank];
    remember(crowding, rank, site, (latest_t){.time = (float)burst, .halvings = halvings});
    crowding->judged += (double)burst;
    if (++crowding->bursts % crowding->ranks == 0)
        begin_round(crowding, crowding->bursts / crowding->ranks);
    double factor = 1;
    for (; slowdown(crowding, halvings) > 1; halvings++)
        factor *= slowdown(crowding, halvings);
    return burst - simtime_scaled(burst, 1 / factor);
}
