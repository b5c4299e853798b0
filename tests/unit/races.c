/* The race check's trees of ticks and strided runs, against plain arrays. */
#include "analysis/races/clock.h"
#include "analysis/races/runs.h"
#include "unit.h"

#include <glib.h>

enum { CLOCKS = 6, STRANDS = 1100, SPAN = 512 };

static bool covers(const uint32_t *one, const uint32_t *other)
{
    for (int strand = 0; strand < STRANDS; strand++)
        if (one[strand] < other[strand])
            return false;
    return true;
}

START_TEST(trees_of_ticks_agree_with_vectors)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    static uint32_t plain[CLOCKS][STRANDS];
    ticks_t *trees[CLOCKS] = {0};
    for (int step = 0; step < 2000; step++) {
        int one = g_rand_int_range(random, 0, CLOCKS), other = g_rand_int_range(random, 0, CLOCKS);
        int deed = g_rand_int_range(random, 0, 8), strands = step < 300 ? 30 : step < 600 ? 1000 : STRANDS;
        stamp_t stamp = {g_rand_int_range(random, 0, strands), g_rand_int_range(random, 1, 50)};
        if (deed < 4) {
            ticks_raise(&trees[one], stamp);
            plain[one][stamp.strand] = MAX(plain[one][stamp.strand], stamp.tick);
        } else {
            (deed < 7 ? ticks_join : ticks_meet)(&trees[one], trees[other]);
            for (int i = 0; i < STRANDS; i++)
                plain[one][i] = deed < 7 ? MAX(plain[one][i], plain[other][i]) : MIN(plain[one][i], plain[other][i]);
        }
        bool agrees = true;
        for (int i = 0; i < STRANDS; i++)
            agrees &= ticks_of(trees[one], i) == plain[one][i] && ticks_of(trees[other], i) == plain[other][i];
        ck_assert(agrees);
        ck_assert(!ticks_cover(trees[other], trees[one]) || covers(plain[other], plain[one]));
    }
    for (int i = 0; i < CLOCKS; i++)
        ticks_clear(&trees[i]);
}
END_TEST

static void paint(void *bytes, run_t run)
{
    for (int64_t block = 0; block < run.count; block++)
        memset((bool *)bytes + run.low + block * run.stride, true, run.length);
}

static run_t draw_run(GRand *random, bool bytes[SPAN])
{
    int first = g_rand_int_range(random, 200, 260), length = g_rand_int_range(random, 1, 6);
    int stride = g_rand_int_range(random, -16, 17), count = g_rand_int_range(random, 1, 12);
    run_t run;
    ck_assert(run_make(first, length, stride, count, &run));
    for (int block = 0; block < count; block++)
        memset(bytes + first + block * stride, true, length);
    return run;
}

START_TEST(runs_overlap_cover_and_split_as_their_bytes_do)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int trial = 0; trial < 10000; trial++) {
        bool one[SPAN] = {0}, other[SPAN] = {0}, pieces[SPAN] = {0}, has_all = true;
        run_t first = draw_run(random, one), second = draw_run(random, other);
        int common = -1;
        for (int i = SPAN - 1; i >= 0; i--) {
            common = one[i] && other[i] ? i : common;
            has_all &= one[i] || !other[i];
        }
        overlap_t overlap;
        ck_assert_int_eq(runs_overlap(&first, &second, &overlap) ? overlap.low : -1, common);
        ck_assert(has_all || !run_covers(&first, &second));
        if (run_split(&first, g_rand_int_range(random, 150, 300), paint, pieces))
            paint(pieces, first);
        ck_assert(memcmp(pieces, one, sizeof one) == 0);
    }
}
END_TEST

int main(void)
{
    TCase *cases = tcase_create("races");
    tcase_add_test(cases, trees_of_ticks_agree_with_vectors);
    tcase_add_test(cases, runs_overlap_cover_and_split_as_their_bytes_do);
    return unit_run("races", cases);
}
