#include "sweep/tolerance.h"

#include <math.h>

enum { MOST_RUNS = 24 };
/* It stops when the slowdown is within that share of the limit, or the factor is known to that share of its excess. */
static const double PRECISION = 0.02;

typedef struct {
    double factor, slowdown;
} trial_t;

/* Time grows in straight pieces, so a line through two trials often hits. It aims a little short of the limit. */
static double on_line(trial_t one, trial_t other, double limit)
{
    double aim = limit * (1 - PRECISION / 4);
    return one.factor + (aim - one.slowdown) * (other.factor - one.factor) / (other.slowdown - one.slowdown);
}

static double next_beyond(trial_t before, trial_t good, double limit)
{
    double most = MIN(10 * good.factor, TOLERANCE_MOST_FACTOR);
    return good.slowdown > before.slowdown ? MIN(on_line(before, good, limit), most) : most;
}

/* Every second trial halves the interval, in case the line does not hit. */
static double next_between(trial_t good, trial_t bad, double limit, int runs)
{
    return runs % 2 ? on_line(good, bad, limit) : sqrt(good.factor * bad.factor);
}

bool tolerance_find(slowdown_t measure, void *context, double limit, double slope, tolerance_t *tolerance_p,
                    GError **error)
{
    trial_t good = {1, 0}, bad = {0};
    tolerance_t found = {0};
    double factor = next_beyond((trial_t){0, -slope}, good, limit);
    while (found.runs < MOST_RUNS) {
        trial_t trial = {.factor = factor}, before = good;
        if (!measure(context, factor, &trial.slowdown, error))
            return false;
        found.runs++;
        found.is_erratic |= trial.slowdown < good.slowdown - PRECISION * limit ||
                            (found.is_bounded && trial.slowdown > bad.slowdown + PRECISION * limit);
        found.is_bounded |= trial.slowdown > limit;
        *(trial.slowdown > limit ? &bad : &good) = trial;
        bool is_close = found.is_bounded && bad.factor - good.factor <= PRECISION * (bad.factor - 1);
        if (is_close || good.slowdown >= limit * (1 - PRECISION) || good.factor >= TOLERANCE_MOST_FACTOR)
            break;
        factor = found.is_bounded ? next_between(good, bad, limit, found.runs) : next_beyond(before, good, limit);
    }
    found.is_bounded |= good.slowdown >= limit * (1 - PRECISION);
    found.factor = good.factor;
    found.slowdown = good.slowdown;
    *tolerance_p = found;
    return true;
}
