/* A value that varies over time, in the format of SimGrid's profiles: "SECONDS VALUE" a line, and LOOPAFTER or
 * PERIODICITY to repeat them. */
#ifndef RMASIM_PLATFORM_SERIES_H
#define RMASIM_PLATFORM_SERIES_H

#include "base/error.h"
#include "base/simtime.h"

enum { SERIES_MAX_POINTS = 1024 * 1024 };

typedef struct {
    simtime_t time;
    double value;
} series_point_t;

typedef struct {
    simtime_t period; /* 0 if it does not repeat */
    double lowest, highest;
    int count;
    series_point_t points[];
} series_t;

/* Both results are for g_free. `path` and `first_line` tell where the text is from; `period` is in seconds, or 0. */
series_t *series_read(const char *path, GError **error);
series_t *series_parse(const char *text, double period, const char *path, int first_line, GError **error);

/* The value at `time`, which is `initial` before the first point. It holds until *until_p, perhaps SIMTIME_NEVER. */
double series_value(const series_t *series, double initial, simtime_t time, simtime_t *until_p);

/* With the series as a speed: the work that is done from `start` to `end`, in picoseconds at a speed of 1, and when so
 * much work is done. */
double series_work(const series_t *series, double initial, simtime_t start, simtime_t end);
simtime_t series_work_end(const series_t *series, double initial, simtime_t start, double work);

#endif
