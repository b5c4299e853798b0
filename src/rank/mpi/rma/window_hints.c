/* A window's info hints. It reports those that it knows, and ignores other keys and values. */
#include "rank/mpi/core/binding.h"
#include "rank/mpi/core/info.h"
#include "rank/mpi/rma/window.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#define GRANULARITY_KEY "mpi_accumulate_granularity"

void window_hints_apply(window_t *window, info_handle_t info)
{
    for (int key = 0; key < HINT_KEY_COUNT; key++)
        hints_set(&window->hints, key, info_value(info, hints_key(key)));
    const char *granularity = info_value(info, GRANULARITY_KEY);
    char *end = NULL;
    long bytes = granularity ? strtol(granularity, &end, 10) : -1;
    if (bytes >= 0 && bytes <= INT_MAX && end != granularity && !*end)
        window->accumulate_granularity = (int)bytes;
}

int impl_Win_set_info(window_handle_t handle, info_handle_t info)
{
    window_t *window;
    TRY(window_get(handle, &window));
    TRY(info_check(info));
    window_hints_apply(window, info);
    command_t command = window_command(window, COMMAND_WIN_HINTS);
    command.flags = hints_flags(&window->hints);
    runtime_post(&command, NULL, NULL);
    window_note(window);
    return SIM_SUCCESS;
}

int impl_Win_get_info(window_handle_t handle, info_handle_t *info_used)
{
    window_t *window;
    TRY(window_get(handle, &window));
    TRY(impl_Info_create(info_used));
    char value[HINT_VALUE_BYTES];
    for (int key = 0; key < HINT_KEY_COUNT; key++)
        TRY(impl_Info_set(*info_used, hints_key(key), hints_get(&window->hints, key, value)));
    snprintf(value, sizeof value, "%d", window->accumulate_granularity);
    TRY(impl_Info_set(*info_used, GRANULARITY_KEY, value));
    return impl_Info_set(*info_used, MEMORY_KINDS_KEY, MEMORY_KINDS);
}
