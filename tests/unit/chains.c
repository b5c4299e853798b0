/* Compacting chains against never doing so, and the search for a tolerance against functions that are known. */
#include "base/chains.h"
#include "sweep/tolerance.h"
#include "unit.h"

#include <math.h>

enum { HELD = 24, ENDPOINTS = 5, SITES = 3, STEPS = 60000 };

typedef struct {
    chains_t *chains;
    chain_t held[HELD];
} forest_t;

typedef struct {
    simtime_t of[ENDPOINTS][SITES + 1];
    simtime_t reached;
} sums_t;

static void visit_held(chains_t *chains, void *forest)
{
    for (int i = 0; i < HELD; i++)
        chains_visit(chains, &((forest_t *)forest)->held[i]);
}

static void add(void *context, const label_t *label, simtime_t start, simtime_t end)
{
    sums_t *sums = context;
    ck_assert_int_eq(start, sums->reached);
    sums->of[label->endpoint][label->site] += end - start;
    sums->reached = end;
}

/* In round 0 no chain ever takes another's place; in the later ones, ever more do. */
START_TEST(compacting_keeps_each_total)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(_i);
    forest_t forests[] = {{.chains = chains_new(1)}, {.chains = chains_new(1)}}, *compacted = &forests[1];
    chains_add_holder(compacted->chains, visit_held, compacted);
    simtime_t now = 0;
    for (int step = 0; step < STEPS; step++) {
        int own = g_rand_int_range(random, 0, HELD), site = g_rand_int_range(random, 0, SITES + 1);
        int parent = g_rand_int_range(random, 0, 100) < _i * _i * 5 ? g_rand_int_range(random, 0, HELD) : own;
        label_t label = {g_rand_int_range(random, 0, ENDPOINTS), .site = site, .has_site = site > 0};
        now += g_rand_int_range(random, 0, 50);
        for (forest_t *forest = forests; forest <= compacted; forest++)
            forest->held[own] = chains_extend(forest->chains, forest->held[parent], now, label);
        if (step % 5000 == 4999)
            chains_compact(compacted->chains, now);
    }
    ck_assert_uint_lt(compacted->chains->count, forests[0].chains->count);
    for (int i = 0; i < HELD; i++) {
        sums_t plain = {0}, short_cut = {0};
        chains_read(forests[0].chains, forests[0].held[i], 0, now, add, &plain);
        chains_read(compacted->chains, compacted->held[i], 0, now, add, &short_cut);
        ck_assert_int_eq(plain.reached, now);
        ck_assert_mem_eq(&plain, &short_cut, sizeof plain);
    }
    chains_free(forests[0].chains);
    chains_free(compacted->chains);
}
END_TEST

START_TEST(a_long_chain_takes_bounded_memory)
{
    forest_t forest = {.chains = chains_new(1)};
    chains_add_holder(forest.chains, visit_held, &forest);
    for (simtime_t now = 1; now <= 1000000; now++) {
        forest.held[0] = chains_extend(forest.chains, forest.held[0], now, (label_t){.endpoint = (int)(now % 2)});
        if (forest.chains->count >= forest.chains->limit)
            chains_compact(forest.chains, now);
    }
    ck_assert_uint_lt(forest.chains->capacity, 100000);
    chains_free(forest.chains);
}
END_TEST

/* The time is the longer of a fixed 1, and of `share` times the factor plus `rest`. */
typedef struct {
    double share, rest, factor_at_5_percent;
} program_t;

static bool slow_down(void *context, double factor, double *slowdown_p, GError **error G_GNUC_UNUSED)
{
    const program_t *program = context;
    *slowdown_p = fmax(1, program->share * factor + program->rest) - 1;
    return true;
}

START_TEST(a_tolerance_is_found)
{
    program_t programs[] = {{1, 0, 1.05}, {0.1, 0.9, 1.5}, {0.01, 0.2, 85}, {0.9, 0, 1.05 / 0.9}},
              *program = &programs[_i];
    tolerance_t found;
    double slope = program->share + program->rest >= 1 ? program->share : 0;
    ck_assert(tolerance_find(slow_down, program, 0.05, slope, &found, NULL));
    ck_assert(found.is_bounded && !found.is_erratic && found.slowdown <= 0.05);
    ck_assert_double_eq_tol(found.factor, program->factor_at_5_percent, 0.021 * (program->factor_at_5_percent - 1));
}
END_TEST

START_TEST(what_never_matters_has_no_bound)
{
    tolerance_t found;
    ck_assert(tolerance_find(slow_down, &(program_t){0}, 0.05, 0, &found, NULL));
    ck_assert(!found.is_bounded && found.factor == TOLERANCE_MOST_FACTOR);
}
END_TEST

int main(void)
{
    TCase *cases = tcase_create("chains");
    tcase_add_loop_test(cases, compacting_keeps_each_total, 0, 4);
    tcase_add_test(cases, a_long_chain_takes_bounded_memory);
    tcase_add_loop_test(cases, a_tolerance_is_found, 0, 4);
    tcase_add_test(cases, what_never_matters_has_no_bound);
    return unit_run("chains", cases);
}
