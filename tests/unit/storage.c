/* The storage's shares of bandwidth, against a simulation that works out every rate anew at each change. */
#include "storage/storage.h"

#include "unit.h"

#include <glib.h>
#include <math.h>

enum { STREAMS = 200, HOSTS = 12 };

typedef struct {
    simtime_t start, end;
    int host;
    int64_t bytes;
    double left, plain_end;
} stream_t;

static const double bandwidths[][2] = {{2e9, 9e9}, {2e9, 0}, {0, 9e9}, {2e9, 1e9}};

static double rate_of(const stream_t *streams, int started, int own, const double *bandwidth)
{
    int on_host[HOSTS] = {0}, busy = 0;
    for (int i = 0; i < started; i++)
        if (streams[i].left > 0)
            busy += on_host[streams[i].host]++ == 0;
    double of_host = MIN(bandwidth[0] ? bandwidth[0] : INFINITY, bandwidth[1] ? bandwidth[1] / busy : INFINITY);
    return of_host / on_host[streams[own].host];
}

static void run_plainly(stream_t *streams, const double *bandwidth)
{
    double now = 0, rates[STREAMS];
    for (int started = 0, ended = 0; ended < STREAMS;) {
        double step = started < STREAMS ? simtime_to_seconds(streams[started].start) - now : INFINITY;
        int first = -1;
        for (int i = 0; i < started; i++) {
            rates[i] = streams[i].left > 0 ? rate_of(streams, started, i, bandwidth) : 0;
            if (rates[i] > 0 && streams[i].left / rates[i] < step) {
                step = streams[i].left / rates[i];
                first = i;
            }
        }
        now += step;
        for (int i = 0; i < started; i++)
            if (rates[i] > 0)
                streams[i].left = MAX(1e-9, streams[i].left - rates[i] * step);
        if (first < 0) {
            started++;
            continue;
        }
        streams[first].left = 0;
        streams[first].plain_end = now;
        ended++;
    }
}

static void end_until(storage_t *storage, simtime_t limit)
{
    for (simtime_t now; (now = storage_next_end(storage)) < limit;)
        ((stream_t *)storage_take_ended(storage, now))->end = now;
}

START_TEST(agrees_with_the_plain_way)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(_i);
    const double *bandwidth = bandwidths[_i % G_N_ELEMENTS(bandwidths)];
    stream_t streams[STREAMS];
    simtime_t now = 0;
    storage_t *storage = storage_new(bandwidth[0], bandwidth[1]);
    for (int i = 0; i < STREAMS; i++) {
        now += g_rand_boolean(random) ? 0 : g_rand_int_range(random, 0, 400) * SIMTIME_US;
        int64_t bytes = g_rand_boolean(random) ? 1000000 : g_rand_int_range(random, 1, 3000000);
        streams[i] = (stream_t){now, 0, g_rand_int_range(random, 0, HOSTS), bytes, (double)bytes, 0};
        end_until(storage, now);
        storage_start(storage, now, streams[i].host, bytes, &streams[i]);
    }
    end_until(storage, SIMTIME_NEVER);
    storage_free(storage);
    run_plainly(streams, bandwidth);
    for (int i = 0; i < STREAMS; i++)
        ck_assert_double_eq_tol(simtime_to_seconds(streams[i].end), streams[i].plain_end, 1e-9);
}
END_TEST

START_TEST(many_streams_end_together)
{
    const int count = 1 << 15;
    storage_t *storage = storage_new(2e9, 1e10);
    for (int i = 0; i < count; i++)
        storage_start(storage, 0, i / 32, 1000000, storage);
    simtime_t end = count * 100 * SIMTIME_US;
    ck_assert_int_eq(storage_next_end(storage), end);
    ck_assert_ptr_null(storage_take_ended(storage, end - 1));
    int taken = 0;
    while (storage_take_ended(storage, end))
        taken++;
    ck_assert_int_eq(taken, count);
    storage_free(storage);
}
END_TEST

int main(void)
{
    TCase *cases = tcase_create("storage");
    tcase_add_loop_test(cases, agrees_with_the_plain_way, 0, 8);
    tcase_add_test(cases, many_streams_end_together);
    return unit_run("storage", cases);
}
