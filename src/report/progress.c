#include "report/progress.h"

#include "base/real_clock.h"
#include "base/units.h"

#include <inttypes.h>
#include <unistd.h>

enum { FIRST_SECONDS = 5, LONGEST_GAP_SECONDS = 60 };

/* The coarse clock is cheap enough to read after every command. */
double progress_wall_clock(void)
{
    return real_clock_seconds(CLOCK_MONOTONIC_COARSE);
}

static void command_done(observer_t *observer, const record_t *record)
{
    progress_t *progress = (progress_t *)observer;
    progress->operations += command_is_operation(record->order->command.kind);
    double elapsed = progress->clock() - progress->started;
    if (elapsed < progress->next)
        return;
    progress->next = elapsed + MIN(elapsed, LONGEST_GAP_SECONDS);
    fprintf(progress->stream, "rmasim: after %.0f s, %s simulated and %" PRId64 " one-sided operations started\n",
            elapsed, units_format(simtime_to_seconds(record->ended), UNIT_TIME).text, progress->operations);
}

bool progress_init(progress_t *progress, FILE *stream, double (*clock)(void))
{
    *progress = (progress_t){{.command_done = command_done}, stream, clock, clock(), FIRST_SECONDS, 0};
    return isatty(fileno(stream));
}
