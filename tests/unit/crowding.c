/* The choice of cores, on made-up machines whose ranks slow each other in known ways. */
#include "computation/crowding.h"
#include "unit.h"

#include <glib.h>

enum { RANKS = 64, ROUNDS = 200 };

#define ALONE (4000 * SIMTIME_US)

typedef struct {
    int cores;
    double (*slowdown)(int cores, int round);
    int sites;         /* that the rounds end at in turn, each with more work than the last */
    int ends_on;       /* cores */
    int settles_by;    /* round */
    double known_rest; /* of the slowdown on those */
} machine_t;

static double never_slowed(int cores G_GNUC_UNUSED, int round G_GNUC_UNUSED)
{
    return 1;
}

static double hardly_slowed(int cores, int round G_GNUC_UNUSED)
{
    return cores > 8 ? 1.05 : 1;
}

static double threads_of_eight_cores(int cores, int round G_GNUC_UNUSED)
{
    return cores > 8 ? 1.5 : 1;
}

static double memory_for_four_cores(int cores, int round G_GNUC_UNUSED)
{
    return MAX(1, cores / 4.0);
}

static double a_fifth_for_each_doubling(int cores, int round G_GNUC_UNUSED)
{
    return cores > 8 ? 1.2 * 1.2 : cores > 4 ? 1.2 : 1;
}

static double slowed_in_one_part_of_three(int cores, int round)
{
    return cores > 8 && round % 3 == 2 ? 2 : 1;
}

static double quick_during_the_first_trial(int cores G_GNUC_UNUSED, int round)
{
    return round == 1 ? 0.85 : 1;
}

static double slow_in_the_first_round(int cores G_GNUC_UNUSED, int round)
{
    return round == 0 ? 3 : 1;
}

static double slowed_by_any_other(int cores, int round G_GNUC_UNUSED)
{
    return cores > 2 ? 1.2 * 1.2 : cores > 1 ? 1.2 : 1;
}

static const machine_t machines[] = {
    {16, never_slowed, 1, 16, 0, 1},
    {16, never_slowed, 3, 16, 0, 1},
    {16, hardly_slowed, 1, 16, 0, 1},
    {16, threads_of_eight_cores, 1, 8, 1, 1},
    {16, threads_of_eight_cores, 3, 8, 7, 1},
    {16, slowed_in_one_part_of_three, 3, 8, 20, 1},
    {32, memory_for_four_cores, 1, 4, 3, 1},
    /* Two halvings would take (2 / 1.2)^2 = 2.8 times the wall time. */
    {16, a_fifth_for_each_doubling, 1, 8, 1, 1.2},
    {16, quick_during_the_first_trial, 1, 16, 33, 1},
    {16, slow_in_the_first_round, 1, 16, 4, 1},
    /* One core of three would take 3 / 1.2^2 = 2.1 times the wall time. */
    {3, slowed_by_any_other, 1, 2, 1, 1.2},
    {1, never_slowed, 1, 1, 0, 1},
};

START_TEST(a_run_settles_on_the_cores_that_do_not_slow_it)
{
    const machine_t *machine = &machines[_i];
    crowding_t *crowding = crowding_new(RANKS, machine->cores);
    int elsewhere = 0, cores = 0;
    simtime_t burst = 0, doubt = 0;
    for (int round = 0; round < ROUNDS; round++) {
        for (int rank = 0; rank < RANKS; rank++)
            cores = crowding_begin_turn(crowding, rank);
        cores = cores ? cores : machine->cores;
        elsewhere += cores != machine->ends_on;
        unsigned site = round % machine->sites;
        burst = simtime_scaled(ALONE, (1 + site) * machine->slowdown(cores, round));
        for (int rank = 0; rank < RANKS; rank++)
            doubt = crowding_judge(crowding, rank, site, burst);
    }
    ck_assert_int_eq(cores, machine->ends_on);
    ck_assert_double_eq_tol((double)burst / (double)(burst - doubt), machine->known_rest, 1e-3);
    /* The trials that begin in rounds 1, 4, 16, 32, 64 and 128 take 15 rounds. */
    ck_assert_int_le(elsewhere, machine->settles_by + 15);
    crowding_free(crowding);
}
END_TEST

START_TEST(ranks_that_have_a_core_each_are_tried_on_half_as_many_cores_as_ranks)
{
    crowding_t *crowding = crowding_new(4, 64);
    for (int rank = 0; rank < 4; rank++) {
        ck_assert_int_eq(crowding_begin_turn(crowding, rank), 0);
        crowding_judge(crowding, rank, 0, ALONE);
    }
    ck_assert_int_eq(crowding_begin_turn(crowding, 0), 2);
    crowding_free(crowding);
}
END_TEST

START_TEST(a_trial_is_given_up_after_twice_the_computation_before_it_and_made_in_the_next_round)
{
    crowding_t *crowding = crowding_new(4, 4);
    for (int rank = 0; rank < 4; rank++)
        crowding_judge(crowding, rank, 0, ALONE);
    for (int rank = 0; rank < 4; rank++)
        ck_assert_int_eq(crowding_begin_turn(crowding, rank), 2);
    ck_assert_int_eq(crowding_advance(crowding, 0, 7 * ALONE), 2);
    ck_assert_int_eq(crowding_advance(crowding, 1, 2 * ALONE), 0);
    ck_assert_int_eq(crowding_advance(crowding, 2, ALONE), 0);
    for (int rank = 0; rank < 4; rank++)
        crowding_judge(crowding, rank, 1, 100 * ALONE);
    ck_assert_int_eq(crowding_begin_turn(crowding, 0), 2);
    crowding_free(crowding);
}
END_TEST

int main(void)
{
    TCase *cases = tcase_create("crowding");
    tcase_add_loop_test(cases, a_run_settles_on_the_cores_that_do_not_slow_it, 0, G_N_ELEMENTS(machines));
    tcase_add_test(cases, ranks_that_have_a_core_each_are_tried_on_half_as_many_cores_as_ranks);
    tcase_add_test(cases, a_trial_is_given_up_after_twice_the_computation_before_it_and_made_in_the_next_round);
    return unit_run("crowding", cases);
}
