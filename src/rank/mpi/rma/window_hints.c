/* A window's info hints. It reports those that it knows, and ignores other keys and values. */
#include "rank/mpi/core/binding.h"
#include "rank/mpi/core/info.h"
#include "rank/mpi/rma/window.h"

#include <string.h>

enum { NO_LOCKS };

static const struct {
    const char *key, *usual, *other;
    uint32_t flag;
} switches[] = {[NO_LOCKS] = {"no_locks", "false", "true", 0},
                {"accumulate_ops", "same_op_no_op", "same_op", HINT_SAME_OP},
                {"same_size", "false", "true", 0},
                {"same_disp_unit", "false", "true", 0},
                {"alloc_shared_noncontig", "false", "true", HINT_NONCONTIGUOUS},
                {"acc_single_intrinsic", "false", "true", HINT_SINGLE_INTRINSIC},
                {"disable_shm_accumulate", "false", "true", HINT_NO_SHM_ACCUMULATE}};

static const char *const orderings[] = {"rar", "raw", "war", "waw"};

enum { SWITCH_COUNT = sizeof switches / sizeof *switches, ORDERING_COUNT = sizeof orderings / sizeof *orderings };

static void apply_ordering(window_hints_t *hints, const char *value)
{
    unsigned kept = 0;
    for (int i = 0; i < ORDERING_COUNT; i++)
        kept |= (unsigned)(strstr(value, orderings[i]) != NULL) << i;
    if (kept || strcmp(value, "none") == 0)
        hints->unordered = ~kept;
}

void window_hints_apply(window_hints_t *hints, MPI_Info info)
{
    for (int i = 0; i < SWITCH_COUNT; i++) {
        const char *value = info_value(info, switches[i].key);
        if (value && strcmp(value, switches[i].other) == 0)
            hints->switches |= 1U << i;
        if (value && strcmp(value, switches[i].usual) == 0)
            hints->switches &= ~(1U << i);
    }
    const char *ordering = info_value(info, "accumulate_ordering");
    if (ordering)
        apply_ordering(hints, ordering);
}

uint32_t window_hints_flags(const window_hints_t *hints)
{
    uint32_t flags = 0;
    for (int i = 0; i < SWITCH_COUNT; i++)
        flags |= hints->switches >> i & 1 ? switches[i].flag : 0;
    return flags;
}

bool window_hints_forbid_locks(const window_hints_t *hints)
{
    return hints->switches >> NO_LOCKS & 1;
}

int impl_Win_set_info(MPI_Win handle, MPI_Info info)
{
    window_t *window;
    TRY(window_get(handle, &window));
    TRY(info_check(info));
    window_hints_apply(&window->hints, info);
    command_t command = window_command(window, COMMAND_WIN_HINTS);
    command.flags = window_hints_flags(&window->hints);
    runtime_post(&command, NULL, NULL);
    return MPI_SUCCESS;
}

int impl_Win_get_info(MPI_Win handle, MPI_Info *info_used)
{
    window_t *window;
    TRY(window_get(handle, &window));
    TRY(impl_Info_create(info_used));
    for (int i = 0; i < SWITCH_COUNT; i++) {
        bool is_other = window->hints.switches >> i & 1;
        TRY(impl_Info_set(*info_used, switches[i].key, is_other ? switches[i].other : switches[i].usual));
    }
    char list[sizeof ",rar,raw,war,waw"] = ",none", *end = list;
    for (int i = 0; i < ORDERING_COUNT; i++) {
        if (!(window->hints.unordered >> i & 1))
            end = stpcpy(stpcpy(end, ","), orderings[i]);
    }
    return impl_Info_set(*info_used, "accumulate_ordering", list + 1);
}
