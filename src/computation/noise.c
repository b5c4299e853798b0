#include "computation/noise.h"

#include "base/arrays.h"

#include <glib.h>

enum { REMEMBERED = 8, LEAST_REMEMBERED = 3 };

/* Until a run has shown its own: the share of noise in steady bursts, and how much computation that counts as. */
#define USUAL_SHARE 0.03
#define USUAL_WEIGHT ((double)SIMTIME_SECOND / 1000)

typedef struct {
    float latest[REMEMBERED];
    uint32_t count;
} history_t;

struct noise {
    int ranks;
    GArray **of_rank, *of_all; /* of history_t, by site */
    double steady, excess;     /* the steady bursts' least times, and what they took beyond those */
};

noise_t *noise_new(int ranks)
{
    noise_t *noise = g_new(noise_t, 1);
    *noise = (noise_t){ranks, g_new0(GArray *, ranks), NULL, USUAL_WEIGHT, USUAL_SHARE * USUAL_WEIGHT};
    return noise;
}

void noise_free(noise_t *noise)
{
    for (int rank = 0; rank < noise->ranks; rank++)
        g_clear_pointer(&noise->of_rank[rank], g_array_unref);
    g_clear_pointer(&noise->of_all, g_array_unref);
    g_free(noise->of_rank);
    g_free(noise);
}

/* Interrupts take up to some 200 us. A neighbour on the core or in the cache slows a burst by a part of its length,
 * which evens out in a long one. */
simtime_t noise_limit(simtime_t burst)
{
    return 200 * SIMTIME_US + MIN(burst / 2, burst / 6 + 1000 * SIMTIME_US);
}

/* The least of the latest bursts if most are near it, or else -1. */
static simtime_t steady_time(const history_t *history)
{
    const float spread = 1.5F, slack = 500 * SIMTIME_NS;
    int count = MIN(history->count, REMEMBERED), near = 0;
    float least = G_MAXFLOAT;
    for (int i = 0; i < count; i++)
        least = MIN(least, history->latest[i]);
    for (int i = 0; i < count; i++)
        near += history->latest[i] <= least * spread + slack;
    return count >= LEAST_REMEMBERED && 2 * near > count ? (simtime_t)least : -1;
}

static void remember(history_t *history, simtime_t burst)
{
    history->latest[history->count++ % REMEMBERED] = (float)burst;
}

simtime_t noise_judge(noise_t *noise, int rank, unsigned site, simtime_t burst)
{
    history_t *own = ARRAY_REACH(&noise->of_rank[rank], history_t, site);
    history_t *all = ARRAY_REACH(&noise->of_all, history_t, site);
    simtime_t least = steady_time(own);
    if (least < 0)
        least = steady_time(all);
    remember(own, burst);
    remember(all, burst);
    simtime_t excess = MAX(0, burst - least);
    if (least < 0 || excess > noise_limit(least))
        return (simtime_t)((double)burst * noise->excess / (noise->steady + noise->excess));
    /* Gaps of nanoseconds vary by more than their length, and say nothing of longer bursts. */
    if (least > 10 * SIMTIME_US && excess < least / 2) {
        noise->steady += (double)least;
        noise->excess += (double)excess;
    }
    return excess + noise_least_doubt(burst);
}
