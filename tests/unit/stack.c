/* The quick way to walk a stack gives what libgcc's does, for each shape of frame. */
#include "stack/walk.h"
#include "unit.h"

#include <alloca.h>
#include <string.h>

#define APART __attribute__((noinline))

enum { SHAPES = 4, LINKS = 12 };

static stack_path_t by_rules, by_libgcc;
static bool rules_could_tell;
static const verdicts_t *verdicts;
static volatile size_t some_bytes = 100;
static volatile int sink;

/* Keeps a buffer, and so its frame, until after a call. */
APART static void use(const void *buffer)
{
    __asm__ volatile("" : : "r"(buffer) : "memory");
}

/* It stands for the MPI call. */
APART static void walk(void)
{
    rules_could_tell = stack_walk_by_rules(&by_rules, __builtin_return_address(0), verdicts);
    stack_walk_by_libgcc(&by_libgcc, __builtin_return_address(0), verdicts);
    sink++;
}

static void descend(const int *shapes);

APART static void with_large_frame(const int *shapes)
{
    char buffer[70000];
    descend(shapes);
    use(buffer);
}

APART static void with_variable_frame(const int *shapes)
{
    char *buffer = alloca(some_bytes);
    descend(shapes);
    use(buffer);
}

APART static void with_aligned_variable_frame(const int *shapes)
{
    _Alignas(128) char aligned[128];
    char *buffer = alloca(some_bytes);
    descend(shapes);
    use(buffer);
    use(aligned);
}

/* It keeps values in all the registers that a call preserves, rbp among them. */
APART static void with_many_registers(const int *shapes)
{
    int a = sink, b = sink, c = sink, d = sink, e = sink, f = sink, g = sink;
    descend(shapes);
    sink = a, sink = b, sink = c, sink = d, sink = e, sink = f, sink = g;
}

APART static void descend(const int *shapes)
{
    static void (*const functions[SHAPES])(const int *) = {with_large_frame, with_variable_frame,
                                                           with_aligned_variable_frame, with_many_registers};
    if (*shapes < 0)
        walk();
    else
        functions[*shapes](shapes + 1);
    sink++;
}

static void assert_agreement(void)
{
#ifdef __x86_64__
    ck_assert(rules_could_tell);
#endif
    if (!rules_could_tell)
        return;
    ck_assert_int_eq(by_rules.count, by_libgcc.count);
    ck_assert_uint_eq(by_rules.id, by_libgcc.id);
    ck_assert_mem_eq(by_rules.frames, by_libgcc.frames, by_rules.count * sizeof(void *));
}

START_TEST(rules_agree_with_libgcc_on_random_stacks)
{
    unsigned seed = 1;
    for (int trial = 0; trial < 200; trial++) {
        int shapes[LINKS + 1], count = rand_r(&seed) % LINKS;
        for (int i = 0; i < count; i++)
            shapes[i] = rand_r(&seed) % SHAPES;
        shapes[count] = -1;
        descend(shapes);
        assert_agreement();
        ck_assert_int_ge(by_libgcc.count, 4);
    }
}
END_TEST

START_TEST(depth_of_recursion_makes_no_new_path)
{
    static const int shapes[] = {1, 1, 1, 1, 1, -1};
    uint64_t ids[2];
    for (volatile int i = 0; i < 2; i++) {
        descend(shapes + 3 * i);
        ids[i] = by_libgcc.id;
    }
    ck_assert_uint_eq(ids[0], ids[1]);
}
END_TEST

START_TEST(verdict_ends_the_walk)
{
    static verdicts_t table;
    static const int shapes[] = {0, 1, 3, -1};
    verdicts = &table;
    descend(shapes);
    const known_frame_t *last = by_libgcc.frames[_i];
    verdicts_add(&table, last->key, VERDICT_ENDS);
    descend(shapes);
    assert_agreement();
    ck_assert_int_eq(by_libgcc.count, _i + 1);
    ck_assert_int_eq(by_libgcc.id == last->id, _i == 0);
}
END_TEST

START_TEST(list_of_callers_decodes_whole_or_not_at_all)
{
    descend((const int[]){0, -1});
    int64_t bytes;
    char *list = stack_encode(&by_libgcc, &bytes);
    caller_t callers[MAX_CALLERS];
    ck_assert_int_eq(callers_decode(list, bytes, callers), by_libgcc.count);
    for (int i = 0; i < by_libgcc.count; i++)
        ck_assert_uint_eq(caller_key(&callers[i]), by_libgcc.frames[i]->key);
    int whole_prefixes = 0;
    for (int64_t cut = 1; cut <= bytes; cut++)
        whole_prefixes += callers_decode(list, cut, callers) > 0;
    ck_assert_int_eq(whole_prefixes, by_libgcc.count);
    free(list);
}
END_TEST

START_TEST(full_table_drops_verdicts_and_changes_none)
{
    static verdicts_t table;
    int found = 0;
    for (int i = 1; i <= 2 * VERDICT_SLOTS; i++)
        verdicts_add(&table, callers_mix(0, i), 1 + i % 3);
    for (int i = 1; i <= 2 * VERDICT_SLOTS; i++) {
        int verdict = verdicts_find(&table, callers_mix(0, i));
        found += verdict != VERDICT_NONE;
        if (verdict != 1 + i % 3 && (verdict != VERDICT_NONE || i < VERDICT_SLOTS / 4))
            ck_abort_msg("key %d has verdict %d", i, verdict);
    }
    ck_assert_int_le(found, VERDICT_SLOTS);
}
END_TEST

int main(void)
{
    TCase *cases = tcase_create("stack");
    tcase_add_test(cases, rules_agree_with_libgcc_on_random_stacks);
    tcase_add_test(cases, depth_of_recursion_makes_no_new_path);
    tcase_add_loop_test(cases, verdict_ends_the_walk, 0, 4);
    tcase_add_test(cases, list_of_callers_decodes_whole_or_not_at_all);
    tcase_add_test(cases, full_table_drops_verdicts_and_changes_none);
    return unit_run("stack", cases);
}
