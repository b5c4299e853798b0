#include "base/output.h"
#include "report/progress.h"
#include "report/timeline.h"

#include "unit.h"

#include <glib/gstdio.h>
#include <pty.h>
#include <sys/resource.h>
#include <unistd.h>

static double wall_time;

static double read_wall_time(void)
{
    return wall_time;
}

START_TEST(progress_goes_to_a_terminal_ever_more_rarely)
{
    int screen, terminal;
    ck_assert_int_eq(openpty(&screen, &terminal, NULL, NULL, NULL), 0);
    FILE *stream = fdopen(terminal, "w");
    progress_t progress;
    ck_assert(progress_init(&progress, stream, read_wall_time));
    order_t put = {.command.kind = COMMAND_PUT};
    for (int second = 1; second <= 150; second++) {
        wall_time = second;
        progress.observer.command_done(&progress.observer, &(record_t){.order = &put, .ended = second * SIMTIME_US});
    }
    ck_assert_int_eq(fclose(stream), 0);

    g_autoptr(GString) shown = g_string_new(NULL), expected = g_string_new(NULL);
    for (char byte; read(screen, &byte, 1) == 1;)
        g_string_append_c(shown, byte);
    for (const int *at = (const int[]){5, 10, 20, 40, 80, 140, 0}; *at; at++)
        g_string_append_printf(expected, "rmasim: after %d s, %d us simulated and %d one-sided operations started\r\n",
                               *at, *at, *at);
    ck_assert_str_eq(shown->str, expected->str);
}
END_TEST

START_TEST(progress_stays_out_of_a_pipe)
{
    int ends[2];
    ck_assert_int_eq(pipe(ends), 0);
    FILE *stream = fdopen(ends[1], "w");
    ck_assert(!progress_init(&(progress_t){0}, stream, read_wall_time));
    ck_assert_int_eq(fclose(stream), 0);
}
END_TEST

START_TEST(a_failed_write_leaves_the_old_file_and_no_other)
{
    g_autofree char *folder = g_dir_make_tmp(NULL, NULL), *path = g_build_filename(folder, "result", NULL);
    g_autoptr(GString) content = g_string_new("old");
    ck_assert(output_write(path, content, NULL));

    struct rlimit limit;
    ck_assert_int_eq(getrlimit(RLIMIT_FSIZE, &limit), 0);
    ck_assert_int_eq(setrlimit(RLIMIT_FSIZE, &(struct rlimit){1 << 16, limit.rlim_max}), 0);
    g_autoptr(GError) error = NULL;
    g_string_printf(content, "%100000s", "new");
    bool written = output_write(path, content, &error);
    ck_assert_int_eq(setrlimit(RLIMIT_FSIZE, &limit), 0);

    g_autofree char *kept = NULL;
    ck_assert(!written && g_str_has_suffix(error->message, "/result: File too large"));
    ck_assert(g_file_get_contents(path, &kept, NULL, NULL));
    ck_assert_str_eq(kept, "old");
    ck_assert(g_remove(path) == 0 && g_rmdir(folder) == 0);
}
END_TEST

START_TEST(a_closed_pipe_is_an_error_and_no_signal)
{
    int ends[2];
    ck_assert(pipe(ends) == 0 && dup2(ends[1], STDERR_FILENO) >= 0 && close(ends[0]) == 0);
    g_autoptr(GString) content = g_string_new("text");
    g_autoptr(GError) error = NULL;
    ck_assert(!output_write("/dev/stderr", content, &error));
    ck_assert_str_eq(error->message, "cannot write /dev/stderr: Broken pipe");
}
END_TEST

static const int timeline_ranks[] = {1, 7, 4096};

/* Random calls, long enough for the slices to double many times. The last row of 7 ranks is not full. */
START_TEST(the_timeline_keeps_each_rows_time)
{
    int ranks = timeline_ranks[_i], per_row = ranks > 256 ? 16 : 2, rows = (ranks + per_row - 1) / per_row;
    timeline_t *timeline = timeline_new(ranks, per_row);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autofree simtime_t *clocks = g_new0(simtime_t, ranks), *waited = g_new0(simtime_t, rows);
    order_t barrier = {.command.kind = COMMAND_BARRIER};
    site_t site = {0};
    for (int i = 0; i < 100000; i++) {
        record_t record = {i % ranks, &barrier, .computed = g_rand_int_range(random, 0, 1000000)};
        record.waited = record.waits[WAIT_FENCE] = g_rand_int_range(random, 0, 1000000);
        record.software = g_rand_int_range(random, 0, 1000000);
        record.began = clocks[record.rank] + record.computed;
        record.ended = clocks[record.rank] = record.began + record.software + record.waited;
        waited[record.rank / per_row] += record.waited;
        timeline_add(timeline, &record, &site);
    }
    json_t *grid = timeline_finish(timeline);
    double slice = json_real_value(json_object_get(grid, "slice_seconds")) * (double)SIMTIME_SECOND;
    json_int_t columns = json_integer_value(json_object_get(grid, "columns"));
    gsize cells;
    g_autofree guchar *shares =
        g_base64_decode(json_string_value(json_object_get(json_object_get(grid, "parts"), "fence")), &cells);
    ck_assert_int_eq(cells, rows * columns);
    ck_assert_int_le(cells, 1 << 19);
    for (int row = 0; row < rows; row++) {
        double sum = 0, unit = slice * MIN(per_row, ranks - row * per_row) / 255;
        for (int column = 0; column < columns; column++)
            sum += shares[row * columns + column] * unit;
        ck_assert_double_eq_tol(sum, (double)waited[row], unit);
    }
    json_decref(grid);
    timeline_free(timeline);
}
END_TEST

/* Every part is in use, in a grid that is all but full. */
START_TEST(the_fullest_timeline_leaves_room_in_a_page)
{
    const int ranks = 256, columns = 2040;
    timeline_t *timeline = timeline_new(ranks, 1);
    order_t barrier = {.command.kind = COMMAND_BARRIER};
    site_t site = {0};
    for (wait_t cause = 0; cause < WAIT_COUNT; cause++) {
        record_t record = {(int)cause, &barrier, .computed = 1, .began = 1, .ended = columns << 20, .software = 1};
        record.waited = record.waits[cause] = record.transfer = (record.ended - 2) / 2;
        timeline_add(timeline, &record, &site);
    }
    json_t *grid = timeline_finish(timeline);
    ck_assert_int_eq(json_object_size(json_object_get(grid, "parts")), PART_COUNT);
    ck_assert_int_lt(json_dumpb(grid, NULL, 0, JSON_COMPACT), 7500000);
    json_decref(grid);
    timeline_free(timeline);
}
END_TEST

static const char *name_site(source_t *source G_GNUC_UNUSED, unsigned site)
{
    return site % 2 ? "odd.c:1" : "even.c:2";
}

/* Rank 100,000 has a fifth of the waiting, and every other rank an equal bit of the rest. */
START_TEST(a_hot_rank_is_found_among_very_many)
{
    const int ranks = 262144, hot = 100000;
    ledger_t *ledger = ledger_new(&(source_t){.site_name = name_site}, ranks);
    for (int i = 0; i < 5 * ranks; i++) {
        order_t lock = {.command = {.kind = COMMAND_LOCK, .call = 1, .site = 2 * (i % 5000)}};
        record_t record = {.order = &lock, .waited = 1, .waits[WAIT_LOCK] = 1, .window = NO_WINDOW};
        record.slow_rank = i % 5 ? i % ranks : hot;
        ledger_count(ledger, ledger_find(ledger, &record), &record);
    }
    const GPtrArray *sites = ledger_sites(ledger);
    ck_assert_int_eq(sites->len, 1);
    g_autoptr(GArray) culprits = ledger_culprits((const site_t *const *)sites->pdata, 1, WAIT_LOCK);
    ck_assert_int_eq(g_array_index(culprits, culprit_t, 0).rank, hot);
    ck_assert_double_eq_tol(g_array_index(culprits, culprit_t, 0).time, ranks, 10);
    ck_assert_int_le(culprits->len, 257);
    ledger_free(ledger);
}
END_TEST

int main(void)
{
    TCase *cases = tcase_create("report");
    tcase_add_test(cases, progress_goes_to_a_terminal_ever_more_rarely);
    tcase_add_test(cases, progress_stays_out_of_a_pipe);
    tcase_add_test(cases, a_failed_write_leaves_the_old_file_and_no_other);
    tcase_add_test(cases, a_closed_pipe_is_an_error_and_no_signal);
    tcase_add_loop_test(cases, the_timeline_keeps_each_rows_time, 0, G_N_ELEMENTS(timeline_ranks));
    tcase_add_test(cases, the_fullest_timeline_leaves_room_in_a_page);
    tcase_add_test(cases, a_hot_rank_is_found_among_very_many);
    return unit_run("report", cases);
}
