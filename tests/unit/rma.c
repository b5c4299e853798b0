/* Epochs, locks and what operations do to memory. scripted.h has L and M. Creating a window takes W = L on two ranks,
 * and 2L on three or four. */
#include "scripted.h"
#include "unit.h"

#define WINDOW "* win_create 125000;"
#define SOFTWARE "rma.transfer=software"
#define FRAGMENTS "rma.transfer=software rma.completion=flush rma.fragment=8KiB"

static const struct {
    const char *script, *cause;
} misuses[] = {
    {"0 put 1 0 8", "no epoch gives it access to rank 1"},
    {"0 win_lock 0; 0 put 1 0 8", "no epoch gives it access to rank 1"},
    {"0 win_lock 1; 0 win_unlock 1; 0 get 1 0 8", "no epoch gives it access to rank 1"},
    {"* win_fence; * win_fence nosucceed; 0 put 1 0 8", "no epoch gives it access to rank 1"},
    {"1 win_post 0; 0 win_start 1; 0 win_complete; 0 put 1 0 8", "no epoch gives it access to rank 1"},
    {"0 win_lock 1; 0 win_lock 1", "it has locked rank 1 already"},
    {"0 win_lock 1; 0 win_lock_all", "it holds a lock on the window already"},
    {"0 win_lock 0; 0 win_unlock 1", "it has not locked rank 1"},
    {"0 win_lock 1; 0 win_unlock_all", "it has not called lock_all"},
    {"0 win_flush 1", "it flushes without a lock"},
    {"0 win_lock 1; 0 win_fence", "it calls a fence inside another epoch"},
    {"0 win_lock 1; 0 win_start 1", "it is in an access epoch already"},
    {"0 win_post 1; 0 win_post 1", "it has posted already"},
    {"0 win_complete", "it has not started an epoch"},
    {"0 win_wait", "it has not posted"},
    {"0 win_post 1; 0 win_free", "it frees a window inside an epoch"},
    {"* win_free; 0 win_fence", "there is no window 0"},
    {"0 win_attach 0 8", "the window is not dynamic"},
    {"0 win_lock 1; 0 put 1 124993 8", "8 bytes at displacement 124993 miss the 125000 bytes of rank 1's window"},
};

START_TEST(a_misused_epoch_ends_the_job_with_its_cause)
{
    g_autofree char *script = g_strconcat(WINDOW, misuses[_i].script, NULL);
    g_autofree char *expected = g_strconcat("the program is in error; rank 0: ", misuses[_i].cause, NULL);
    ck_assert_str_eq(fail_script(2, script, NULL), expected);
}
END_TEST

/* Those with a queue come first. */
static const char *const locks[] = {"lock.protocol=queue",
                                    "lock.protocol=lazy",
                                    "lock.protocol=lazy " FRAGMENTS,
                                    "lock.protocol=piggyback",
                                    "lock.protocol=piggyback " FRAGMENTS,
                                    "lock.protocol=atomic",
                                    "lock.protocol=atomic lock.all=leader"};
enum { QUEUED_LOCKS = 5 };

/* A turn at rank 0's lock, with "%s" for its kind. It draws a ticket, and holds the lock for 20 us more. A lazy lock is
 * known to be held only once a flush returns. */
#define TURN(rank) \
#rank " win_lock 0 %s;" #rank " fetch_and_op 0 0 sum int64 at=ticket:1;" #rank " win_flush 0 at=held;" #rank \
          " sleep 20us at=hold;" #rank " win_unlock 0;"

static bool holds_before(int rank, int other)
{
    return outcome(rank, "hold")->ended < outcome(other, "held")->ended;
}

static bool hold_together(int rank, int other)
{
    return !holds_before(rank, other) && !holds_before(other, rank);
}

START_TEST(an_exclusive_lock_excludes_writers_and_readers)
{
    run_script(locks[_i], 4, WINDOW TURN(0) TURN(1) TURN(2) TURN(3), "exclusive", "exclusive", "shared", "exclusive");
    for (int rank = 0; rank < 4; rank++)
        for (int other = 0; other < rank; other++)
            ck_assert_msg(!hold_together(rank, other), "ranks %d and %d hold the lock together", other, rank);
    ck_assert_int_eq(window_of(0)[0], 4);
}
END_TEST

/* The writer comes during the reader's lock_all, or before it. */
START_TEST(lock_all_and_an_exclusive_lock_exclude_each_other)
{
    for (int delay = 0; delay <= 20; delay += 20) {
        run_script(locks[_i], 3,
                   WINDOW "1 sleep 10us; 1 win_lock_all; 1 get 0 0 8 at=ticket; 1 win_flush 0 at=held;"
                          "1 sleep 20us at=hold; 1 win_unlock_all; 2 sleep %dus;" TURN(2),
                   delay, "exclusive");
        ck_assert(delay ? holds_before(1, 2) : holds_before(2, 1));
        ck_assert_int_eq(outcome(1, "ticket")->result[0], delay ? 0 : 1);
    }
}
END_TEST

START_TEST(readers_hold_a_lock_together)
{
    run_script(locks[_i], 4, WINDOW TURN(1) TURN(2) TURN(3), "shared", "shared", "shared");
    ck_assert(hold_together(1, 2) && hold_together(1, 3) && hold_together(2, 3));
}
END_TEST

/* While reader 1 holds the lock, writer 4 asks, then readers 2 and 5, and then writer 3. */
#define CROWD \
    WINDOW "4 sleep 4us; 2 sleep 8us; 5 sleep 12us; 3 sleep 16us;" TURN(1) TURN(2) TURN(3) TURN(4) TURN(5), "shared", \
        "shared", "exclusive", "exclusive", "shared"

START_TEST(a_lock_queue_is_first_come_and_grants_neighbouring_readers_together)
{
    run_script(locks[_i], 6, CROWD);
    ck_assert(holds_before(1, 4) && holds_before(4, 2) && holds_before(4, 5));
    ck_assert(hold_together(2, 5) && holds_before(2, 3) && holds_before(5, 3));
    ck_assert_int_eq(outcome(4, "ticket")->result[0], 1);
    ck_assert_int_eq(outcome(3, "ticket")->result[0], 4);
}
END_TEST

START_TEST(readers_overtake_a_writer_at_an_atomic_lock)
{
    run_script("lock.protocol=atomic", 6, CROWD);
    ck_assert(hold_together(1, 2) && holds_before(2, 4) && holds_before(5, 4));
}
END_TEST

static const char *const transfers[] = {"", SOFTWARE, SOFTWARE " rma.completion=flush", FRAGMENTS,
                                        FRAGMENTS " progress.mode=mpi"};

/* An operand is small, larger than a fragment, or past the eager limit. */
START_TEST(a_flush_or_an_unlock_returns_only_once_its_puts_have_landed)
{
    for (const int *bytes = (const int[]){8, 12000, 125000, 0}; *bytes; bytes++) {
        run_script(transfers[_i], 2,
                   WINDOW "1 sleep 30us; 0 win_lock 1 nocheck; 0 put 1 0 %d at=put:1; 0 win_flush 1 at=flush;"
                          "0 put 1 0 %d at=:2; 0 win_flush_all at=all; 0 get 1 0 %d at=get; 0 win_flush_local 1;"
                          "0 put 1 0 %d at=:3; 0 win_unlock 1 at=unlock",
                   *bytes, *bytes, *bytes, *bytes);
        ck_assert_int_eq(outcome(0, "put")->windows[1], 0);
        ck_assert_int_eq(outcome(0, "flush")->windows[1], 1);
        ck_assert_int_eq(outcome(0, "all")->windows[1], 2);
        ck_assert_int_eq(outcome(0, "get")->result[*bytes / 8 - 1], 2);
        ck_assert_int_eq(outcome(0, "unlock")->windows[1], 3);
    }
}
END_TEST

START_TEST(a_put_completes_locally_before_it_lands_and_a_get_with_its_result)
{
    run_script("", 2,
               WINDOW "0 win_lock 1 nocheck; 0 rput 1 0 125000 req=0 at=put:1; 0 win_flush_local 1 at=local;"
                      "0 win_flush 1 at=remote; 0 rget 1 0 125000 req=1 at=get; 0 waitall req=0,1; 0 win_unlock 1");
    assert_us(outcome(0, "put")->completed, 1 + 10); /* W + M */
    assert_us(outcome(0, "local")->ended, 1 + 10);
    ck_assert_int_eq(outcome(0, "local")->windows[1], 0);
    assert_us(outcome(0, "remote")->ended, 1 + 10 + 2);
    assert_us(outcome(0, "get")->completed, 13 + 10 + 2);
}
END_TEST

static const char *const fences[] = {"", SOFTWARE " progress.mode=mpi", "fence.protocol=reduce-scatter",
                                     "fence.protocol=reduce-scatter fence.nosucceed=skip " FRAGMENTS};

/* The put of rank 1 is the slowest thing in the epoch, and rank 0 opens the epoch late. */
START_TEST(a_fence_keeps_a_put_inside_its_epoch)
{
    run_script(fences[_i], 4,
               WINDOW "0 sleep 30us at=before; * win_fence noprecede; 1 put 0 0 125000 at=:1; * win_fence at=middle;"
                      "2 get 0 0 8 at=get; 3 put 1 0 125000 at=:2; * win_fence nosucceed at=last");
    ck_assert_int_eq(outcome(0, "before")->windows[0], 0);
    ck_assert_int_eq(outcome(0, "middle")->windows[0], 1);
    ck_assert_int_eq(outcome(2, "get")->result[0], 1);
    ck_assert_int_eq(outcome(1, "last")->windows[1], 2);
}
END_TEST

static const char *const exposures[] = {"pscw.protocol=message", "pscw.protocol=atomic", "pscw.protocol=slots",
                                        "pscw.start=defers", ("pscw.start=defers " FRAGMENTS)};

/* Rank 1 starts both its epochs early, and rank 2 is late. */
START_TEST(a_put_lands_between_the_post_and_the_wait_of_its_epoch)
{
    run_script(exposures[_i], 3,
               WINDOW "0 sleep 30us at=before; 0 win_post 1,2; 0 win_wait at=first; 0 sleep 30us at=between;"
                      "0 win_post 1; 0 win_wait at=second;"
                      "1 win_start 0; 1 accumulate 0 0 8 sum int64 at=:1; 1 win_complete;"
                      "1 win_start 0; 1 accumulate 0 0 8 sum int64 at=:100; 1 win_complete;"
                      "2 sleep 60us; 2 win_start 0; 2 accumulate 0 0 125000 sum int64 at=:10; 2 win_complete");
    ck_assert_int_eq(outcome(0, "before")->windows[0], 0);
    ck_assert_int_eq(outcome(0, "first")->windows[0], 11);
    ck_assert_int_eq(outcome(0, "between")->windows[0], 11);
    ck_assert_int_eq(outcome(0, "second")->windows[0], 111);
}
END_TEST

/* Under the last two, large accumulates and products take a slower way than small sums. */
static const char *const accumulates[] = {
    "", "accumulate.nic-types=none", FRAGMENTS,
    "accumulate.nic-limit=8B accumulate.nic-operations=sum progress.mode=mpi",
    "accumulate.nic-limit=8B accumulate.nic-operations=sum accumulate.fallback=origin"};

START_TEST(accumulates_from_one_origin_apply_in_order_whichever_way_they_take)
{
    run_script(accumulates[_i], 2,
               WINDOW "1 sleep 30us; 0 win_lock 1 nocheck; 0 accumulate 1 0 125000 replace int64 at=:5;"
                      "0 accumulate 1 0 8 sum int64 at=:2; 0 accumulate 1 0 8 prod int64 at=:3;"
                      "0 get_accumulate 1 0 125000 sum int64 at=large:1; 0 fetch_and_op 1 0 no_op int64 at=read;"
                      "0 compare_and_swap 1 0 int64 at=miss:9,21; 0 compare_and_swap 1 0 int64 at=hit:7,22;"
                      "0 win_unlock 1");
    assert_words(outcome(0, "large")->result, (5 + 2) * 3, 5);
    ck_assert_int_eq(outcome(0, "read")->result[0], 22);
    ck_assert_int_eq(outcome(0, "miss")->result[0], 22);
    ck_assert_int_eq(outcome(0, "hit")->result[0], 22);
    assert_words(window_of(1), 7, 6);
}
END_TEST

START_TEST(accumulates_from_several_origins_are_atomic)
{
    run_script(accumulates[_i], 8,
               WINDOW "* win_lock 0; * get_accumulate 0 0 16 sum int64 at=ticket:1; * win_unlock 0");
    unsigned drawn = 0;
    for (int rank = 0; rank < 8; rank++)
        drawn |= 1U << outcome(rank, "ticket")->result[0];
    ck_assert_uint_eq(drawn, 0xff);
    assert_words(window_of(0), 8, 8, 0);
}
END_TEST

START_TEST(a_displacement_counts_in_the_unit_of_its_target)
{
    run_script("", 2,
               "0 win_allocate 64 unit=8; 1 win_allocate 128 unit=16; * win_fence; 0 put 1 7 16 at=:1,2;"
               "1 put 0 7 8 at=:3; * win_fence; 0 get 1 0 128 at=get; 1 get 0 0 64 at=get; * win_fence; * win_free");
    assert_words(outcome(0, "get")->result, [14] = 1, 2);
    assert_words(outcome(1, "get")->result, [7] = 3);
}
END_TEST

static const char *const dynamics[] = {"window.dynamic=registered", "window.dynamic=software", "window.dynamic=lookup"};

/* Words 1 and 2 are regions that touch, word 4 is one that is detached again, and word 3 is none. */
START_TEST(a_dynamic_window_takes_only_puts_to_attached_memory)
{
    run_script(dynamics[_i], 2,
               "* win_create_dynamic; 1 win_attach 8 8; 1 win_attach 16 8; 1 win_attach 32 8; 1 win_detach 32;"
               "* barrier; 0 win_lock 1; 0 put 1 8 16 at=:1,2; 0 win_flush 1 at=touching; 0 put 1 16 16 at=:3;"
               "0 win_flush 1 at=past; 0 put 1 32 8 at=:4; 0 win_unlock 1 at=detached");
    const reply_t *past = &outcome(0, "past")->reply;
    ck_assert_int_eq(outcome(0, "touching")->reply.fault, FAULT_NONE);
    ck_assert(past->fault == FAULT_RANGE && past->miss.target == 1 && past->miss.address == 16);
    ck_assert_int_eq(outcome(0, "detached")->reply.fault, FAULT_RANGE);
    assert_words(window_of(1), 0, 1, 2, 0, 0);
}
END_TEST

int main(void)
{
    TCase *cases = tcase_create("rma");
    tcase_add_loop_test(cases, a_misused_epoch_ends_the_job_with_its_cause, 0, G_N_ELEMENTS(misuses));
    tcase_add_loop_test(cases, an_exclusive_lock_excludes_writers_and_readers, 0, G_N_ELEMENTS(locks));
    tcase_add_loop_test(cases, lock_all_and_an_exclusive_lock_exclude_each_other, 0, G_N_ELEMENTS(locks));
    tcase_add_loop_test(cases, readers_hold_a_lock_together, 0, G_N_ELEMENTS(locks));
    tcase_add_loop_test(cases, a_lock_queue_is_first_come_and_grants_neighbouring_readers_together, 0, QUEUED_LOCKS);
    tcase_add_test(cases, readers_overtake_a_writer_at_an_atomic_lock);
    tcase_add_loop_test(cases, a_flush_or_an_unlock_returns_only_once_its_puts_have_landed, 0, G_N_ELEMENTS(transfers));
    tcase_add_test(cases, a_put_completes_locally_before_it_lands_and_a_get_with_its_result);
    tcase_add_loop_test(cases, a_fence_keeps_a_put_inside_its_epoch, 0, G_N_ELEMENTS(fences));
    tcase_add_loop_test(cases, a_put_lands_between_the_post_and_the_wait_of_its_epoch, 0, G_N_ELEMENTS(exposures));
    tcase_add_loop_test(cases, accumulates_from_one_origin_apply_in_order_whichever_way_they_take, 0,
                        G_N_ELEMENTS(accumulates));
    tcase_add_loop_test(cases, accumulates_from_several_origins_are_atomic, 0, G_N_ELEMENTS(accumulates));
    tcase_add_test(cases, a_displacement_counts_in_the_unit_of_its_target);
    tcase_add_loop_test(cases, a_dynamic_window_takes_only_puts_to_attached_memory, 0, G_N_ELEMENTS(dynamics));
    return unit_run("rma", cases);
}
