#include "rank/mpi/rma/rank_set.h"
#include "rank/runtime/heap.h"
#include "unit.h"

#include <string.h>

enum { RANKS = 300, STEPS = 50000 };

/* The library's own ends the run through the engine. */
void *heap_zeroed(size_t count, size_t size)
{
    void *memory = calloc(count, size);
    if (!memory)
        abort();
    return memory;
}

START_TEST(agrees_with_a_table)
{
    unsigned seed = _i;
    int stride = 1 << _i * 3, count = 0;
    bool members[RANKS] = {0};
    rank_set_t set = {0};
    for (int step = 0; step < STEPS; step++) {
        int index = rand_r(&seed) % RANKS, choice = rand_r(&seed) % 1000;
        bool agrees = rank_set_has(&set, index * stride) == members[index];
        if (choice == 0) {
            bool *lowest = memchr(members, true, sizeof members);
            agrees &= !lowest || rank_set_lowest(&set) == (lowest - members) * stride;
            agrees &= rank_set_clear(&set) == (count > 0);
            memset(members, 0, sizeof members);
            count = 0;
        } else {
            if (choice % 2)
                rank_set_add(&set, index * stride);
            else
                agrees &= rank_set_remove(&set, index * stride) == members[index];
            count += choice % 2 - members[index];
            members[index] = choice % 2;
        }
        if (!agrees || (int)set.count != count)
            ck_abort_msg("they differ at step %d", step);
    }
    rank_set_destroy(&set);
}
END_TEST

START_TEST(shrinks_after_a_large_epoch)
{
    rank_set_t set = {0};
    for (int rank = 0; rank < 16384; rank++)
        rank_set_add(&set, rank);
    rank_set_clear(&set);
    rank_set_add(&set, 16383);
    rank_set_clear(&set);
    rank_set_add(&set, 16383);
    ck_assert_uint_le(set.capacity, 16);
    rank_set_destroy(&set);
}
END_TEST

int main(void)
{
    TCase *cases = tcase_create("rank_set");
    tcase_add_loop_test(cases, agrees_with_a_table, 0, 4);
    tcase_add_test(cases, shrinks_after_a_large_epoch);
    return unit_run("rank_set", cases);
}
