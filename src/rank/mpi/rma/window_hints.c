/* A window's info hints. It reports those that it knows, and ignores other keys and values. */
#include "rank/mpi/core/binding.h"
#include "rank/mpi/core/info.h"
#include "rank/mpi/rma/window.h"

void window_hints_apply(hints_t *hints, info_handle_t info)
{
    for (int key = 0; key < HINT_KEY_COUNT; key++)
        hints_set(hints, key, info_value(info, hints_key(key)));
}

int impl_Win_set_info(window_handle_t handle, info_handle_t info)
{
    window_t *window;
    TRY(window_get(handle, &window));
    TRY(info_check(info));
    window_hints_apply(&window->hints, info);
    command_t command = window_command(window, COMMAND_WIN_HINTS);
    command.flags = hints_flags(&window->hints);
    runtime_post(&command, NULL, NULL);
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
    return SIM_SUCCESS;
}
