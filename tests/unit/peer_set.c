#include "command/peer_set.h"
#include "unit.h"

#include <string.h>

enum { RANKS = 300, STEPS = 50000 };

START_TEST(agrees_with_a_table)
{
    unsigned seed = _i;
    int stride = 1 << _i * 3, count = 0;
    bool members[RANKS] = {0};
    peer_set_t set = {0};
    for (int step = 0; step < STEPS; step++) {
        int index = rand_r(&seed) % RANKS, choice = rand_r(&seed) % 1000;
        bool agrees = peer_set_has(&set, index * stride) == members[index];
        if (choice == 0) {
            bool *lowest = memchr(members, true, sizeof members);
            agrees &= !lowest || peer_set_lowest(&set) == (lowest - members) * stride;
            agrees &= peer_set_clear(&set) == (count > 0);
            memset(members, 0, sizeof members);
            count = 0;
        } else {
            if (choice % 2)
                agrees &= peer_set_add(&set, index * stride);
            else
                agrees &= peer_set_remove(&set, index * stride) == members[index];
            count += choice % 2 - members[index];
            members[index] = choice % 2;
        }
        if (!agrees || (int)set.count != count)
            ck_abort_msg("they differ at step %d", step);
    }
    peer_set_destroy(&set);
}
END_TEST

START_TEST(shrinks_after_a_large_epoch)
{
    peer_set_t set = {0};
    for (int rank = 0; rank < 16384; rank++)
        ck_assert(peer_set_add(&set, rank));
    peer_set_clear(&set);
    ck_assert(peer_set_add(&set, 16383));
    peer_set_clear(&set);
    ck_assert(peer_set_add(&set, 16383));
    ck_assert_uint_le(set.capacity, 16);
    peer_set_destroy(&set);
}
END_TEST

int main(void)
{
    TCase *cases = tcase_create("peer_set");
    tcase_add_loop_test(cases, agrees_with_a_table, 0, 4);
    tcase_add_test(cases, shrinks_after_a_large_epoch);
    return unit_run("peer_set", cases);
}
