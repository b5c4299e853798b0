#include "platform/series.h"

#include "base/lines.h"
#include "base/units.h"

#include <math.h>
#include <string.h>

typedef struct {
    GArray *points;
    double period;
    double loop_after; /* negative if there is none */
} draft_t;

static simtime_t last_time(const GArray *points)
{
    return points->len ? g_array_index(points, series_point_t, points->len - 1).time : 0;
}

static bool add_line(draft_t *draft, char *line, GError **error)
{
    if (!*line || *line == '%')
        return true;
    char *second = line + strcspn(line, " \t");
    if (*second)
        *second++ = '\0';
    if (g_str_equal(line, "PERIODICITY"))
        return units_parse(second, UNIT_NONE, &draft->period, error);
    if (g_str_equal(line, "LOOPAFTER"))
        return units_parse(second, UNIT_NONE, &draft->loop_after, error);
    if (g_strv_contains((const char *[]){"STOCHASTIC", "DET", "NORM", "NORMAL", "EXP", "UNIF", NULL}, line))
        return refuse(error, "stochastic profiles are not modelled: give a time and a value on each line");
    if (!*second)
        return refuse(error, "expected a time in seconds and a value, such as '0.5 1e9'");

    double seconds;
    series_point_t point;
    if (!units_parse(line, UNIT_NONE, &seconds, error) || !units_parse(second, UNIT_NONE, &point.value, error))
        return false;
    point.time = simtime_from_seconds(seconds);
    if (point.time < last_time(draft->points))
        return refuse(error, "the time %s is before that of the line above", line);
    if (draft->points->len == SERIES_MAX_POINTS)
        return refuse(error, "more values than the limit of %d", SERIES_MAX_POINTS);
    g_array_append_val(draft->points, point);
    return true;
}

static series_t *finish(const draft_t *draft, GError **error)
{
    const GArray *points = draft->points;
    bool loops = draft->period > 0 || draft->loop_after >= 0;
    simtime_t period = draft->period > 0 ? simtime_from_seconds(draft->period)
                                         : last_time(points) + simtime_from_seconds(MAX(draft->loop_after, 0));
    const char *fault = NULL;
    if (points->len == 0)
        fault = "the profile has no value";
    else if (draft->period > 0 && draft->loop_after > 0)
        fault = "the profile has both a periodicity and LOOPAFTER";
    else if (period < last_time(points))
        fault = "the profile's period ends before its last value";
    if (fault) {
        (void)refuse(error, "%s", fault);
        return NULL;
    }

    series_t *series = g_malloc(sizeof *series + points->len * sizeof(series_point_t));
    *series = (series_t){.period = loops ? period : 0, .lowest = INFINITY, .count = (int)points->len};
    for (int i = 0; i < series->count; i++) {
        series->points[i] = g_array_index(points, series_point_t, i);
        series->lowest = MIN(series->lowest, series->points[i].value);
        series->highest = MAX(series->highest, series->points[i].value);
    }
    return series;
}

series_t *series_read(const char *path, GError **error)
{
    g_autoptr(lines_t) lines = lines_open(path, error);
    if (!lines)
        return NULL;
    g_autoptr(GArray) points = g_array_new(FALSE, FALSE, sizeof(series_point_t));
    draft_t draft = {points, 0, -1};
    GError *fault = NULL;
    for (char *line; !fault && (line = lines_next(lines, &fault));)
        if (!add_line(&draft, line, &fault))
            lines_locate(lines, &fault);
    if (fault) {
        g_propagate_error(error, fault);
        return NULL;
    }
    series_t *series = finish(&draft, error);
    if (!series)
        g_prefix_error(error, "%s: ", path);
    return series;
}

series_t *series_parse(const char *text, double period, const char *path, int first_line, GError **error)
{
    g_autoptr(GArray) points = g_array_new(FALSE, FALSE, sizeof(series_point_t));
    draft_t draft = {points, period, -1};
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (int i = 0; lines[i]; i++) {
        *strchrnul(lines[i], '#') = '\0';
        if (!add_line(&draft, g_strstrip(lines[i]), error)) {
            g_prefix_error(error, "%s:%d: ", path, first_line + i);
            return NULL;
        }
    }
    series_t *series = finish(&draft, error);
    if (!series)
        g_prefix_error(error, "%s:%d: ", path, first_line);
    return series;
}

double series_value(const series_t *series, double initial, simtime_t time, simtime_t *until_p)
{
    simtime_t origin = series->period ? time - time % series->period : 0;
    int passed = 0;
    for (int end = series->count; passed < end;) {
        int middle = (passed + end) / 2;
        if (origin + series->points[middle].time <= time)
            passed = middle + 1;
        else
            end = middle;
    }
    if (passed < series->count)
        *until_p = origin + series->points[passed].time;
    else
        *until_p = series->period ? origin + series->period + series->points[0].time : SIMTIME_NEVER;
    if (passed > 0)
        return series->points[passed - 1].value;
    return origin > 0 ? series->points[series->count - 1].value : initial;
}

/* The work that any whole period but the first does. */
static double work_of_period(const series_t *series)
{
    double work = 0;
    for (int i = 0; i < series->count; i++) {
        simtime_t end = i + 1 < series->count ? series->points[i + 1].time : series->period + series->points[0].time;
        work += series->points[i].value * (double)(end - series->points[i].time);
    }
    return work;
}

double series_work(const series_t *series, double initial, simtime_t start, simtime_t end)
{
    double work = 0;
    for (simtime_t time = start, until; time < end; time = until) {
        if (series->period && time >= series->period && end - time > series->period) {
            simtime_t periods = (end - time) / series->period;
            work += (double)periods * work_of_period(series);
            time += periods * series->period;
        }
        double speed = series_value(series, initial, time, &until);
        work += speed * (double)(MIN(until, end) - time);
    }
    return work;
}

simtime_t series_work_end(const series_t *series, double initial, simtime_t start, double work)
{
    simtime_t time = start;
    bool skipped = false;
    for (double left = work; left > 0;) {
        if (series->period && !skipped && time - start > series->period) {
            double each = work_of_period(series);
            double periods = each > 0 ? ceil(left / each) - 1 : INFINITY;
            if ((double)time + periods * (double)series->period >= (double)SIMTIME_LIMIT)
                return MAX(start, SIMTIME_LIMIT);
            time += (simtime_t)periods * series->period;
            left -= periods * each;
            skipped = true;
        }
        simtime_t until;
        double speed = series_value(series, initial, time, &until);
        double possible = speed * (double)(MIN(until, SIMTIME_LIMIT) - time);
        if (speed > 0 && possible >= left)
            return time + llround(left / speed);
        if (until >= SIMTIME_LIMIT)
            return MAX(start, SIMTIME_LIMIT);
        left -= possible;
        time = until;
    }
    return time;
}
