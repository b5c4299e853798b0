#include "command/hints.h"

#include "command/flags.h"

#include <string.h>

enum { NO_LOCKS };

/* Arrays, because pointers would be relocated at the start of every rank. */
static const struct {
    char key[24], usual[16], other[8];
    uint32_t flag;
} switches[] = {[NO_LOCKS] = {"no_locks", "false", "true", 0},
                {"accumulate_ops", "same_op_no_op", "same_op", HINT_SAME_OP},
                {"same_size", "false", "true", 0},
                {"same_disp_unit", "false", "true", 0},
                {"alloc_shared_noncontig", "false", "true", HINT_NONCONTIGUOUS},
                {"acc_single_intrinsic", "false", "true", HINT_SINGLE_INTRINSIC},
                {"disable_shm_accumulate", "false", "true", HINT_NO_SHM_ACCUMULATE}};

static const char orderings[][4] = {"rar", "raw", "war", "waw"};

enum { SWITCH_COUNT = sizeof switches / sizeof *switches, ORDERING_COUNT = sizeof orderings / sizeof *orderings };
enum { ORDERING_KEY = SWITCH_COUNT };
_Static_assert(ORDERING_KEY + 1 == HINT_KEY_COUNT, "the keys are the switches and accumulate_ordering");

const char *hints_key(int key)
{
    return key == ORDERING_KEY ? "accumulate_ordering" : switches[key].key;
}

static void set_ordering(hints_t *hints, const char *value)
{
    unsigned kept = 0;
    for (int i = 0; i < ORDERING_COUNT; i++)
        kept |= (unsigned)(strstr(value, orderings[i]) != NULL) << i;
    if (kept || strcmp(value, "none") == 0)
        hints->unordered = ~kept;
}

void hints_set(hints_t *hints, int key, const char *value)
{
    if (!value)
        return;
    if (key == ORDERING_KEY)
        set_ordering(hints, value);
    else if (strcmp(value, switches[key].other) == 0)
        hints->switches |= 1U << key;
    else if (strcmp(value, switches[key].usual) == 0)
        hints->switches &= ~(1U << key);
}

const char *hints_get(const hints_t *hints, int key, char value[HINT_VALUE_BYTES])
{
    if (key != ORDERING_KEY) {
        stpcpy(value, hints->switches >> key & 1 ? switches[key].other : switches[key].usual);
        return value;
    }
    char *end = value;
    stpcpy(value, "none");
    for (int i = 0; i < ORDERING_COUNT; i++)
        if (!(hints->unordered >> i & 1))
            end = stpcpy(end == value ? end : stpcpy(end, ","), orderings[i]);
    return value;
}

uint32_t hints_flags(const hints_t *hints)
{
    uint32_t flags = 0;
    for (int i = 0; i < SWITCH_COUNT; i++)
        flags |= hints->switches >> i & 1 ? switches[i].flag : 0;
    return flags;
}

bool hints_forbid_locks(const hints_t *hints)
{
    return hints->switches >> NO_LOCKS & 1;
}
