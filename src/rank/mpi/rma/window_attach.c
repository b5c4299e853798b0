/* The memory of dynamic windows. */
#include "rank/mpi/core/binding.h"
#include "rank/mpi/core/misuse.h"
#include "rank/mpi/rma/window.h"
#include "rank/runtime/heap.h"

#include <search.h>
#include <stdlib.h>

typedef struct {
    uintptr_t base;
    int64_t bytes;
    int copies; /* only an empty region can be attached more than once */
} region_t;

/* Regions that overlap are equal. Empty ones overlap nothing, and come first. */
static int compare_regions(const void *first, const void *second)
{
    const region_t *one = first, *other = second;
    if (!one->bytes != !other->bytes)
        return one->bytes ? 1 : -1;
    if (one->base < other->base)
        return one->base + one->bytes <= other->base ? -1 : 0;
    return one->base > other->base && one->base >= other->base + other->bytes;
}

static region_t *find_region(window_t *window, uintptr_t base, int64_t bytes)
{
    region_t **node = tfind(&(region_t){.base = base, .bytes = bytes}, &window->attached, compare_regions);
    return node ? *node : NULL;
}

static void announce(const window_t *window, command_kind_t kind, const region_t *region)
{
    command_t command = window_command(window, kind);
    command.address = region->base;
    command.bytes = region->bytes;
    if (region->bytes)
        runtime_ask(&command, NULL, NULL);
}

static void drop(void *region)
{
    notes_conceal(((region_t *)region)->base, ((region_t *)region)->bytes);
    free(region);
}

void window_drop_attached(window_t *window)
{
    tdestroy(window->attached, drop);
}

int impl_Win_attach(window_handle_t handle, void *base, int64_t size)
{
    window_t *window;
    TRY(window_get(handle, &window));
    TRY(window_check_flavor(window, WINDOW_DYNAMIC));
    if (size < 0)
        return fail(SIM_ERR_SIZE, "the size is negative: %ld", size);
    if (size > 0 && !base)
        return fail(SIM_ERR_BASE, "the base of %ld bytes is a null pointer", size);
    region_t *region = find_region(window, (uintptr_t)base, size);
    if (region && size > 0)
        return misuse(SIM_ERR_RMA_ATTACH, "the %ld bytes at %p overlap the %ld that are attached at %p", size, base,
                      region->bytes, (void *)region->base);
    if (!region) {
        region = heap_copy(&(region_t){.base = (uintptr_t)base, .bytes = size}, sizeof *region);
        if (!tsearch(region, &window->attached, compare_regions)) {
            free(region);
            return fail(SIM_ERR_RMA_ATTACH, "there is no memory to keep track of another region");
        }
    }
    region->copies++;
    announce(window, COMMAND_WIN_ATTACH, region);
    notes_expose(region->base, region->bytes);
    return SIM_SUCCESS;
}

int impl_Win_detach(window_handle_t handle, const void *base)
{
    window_t *window;
    TRY(window_get(handle, &window));
    TRY(window_check_flavor(window, WINDOW_DYNAMIC));
    region_t *region = find_region(window, (uintptr_t)base, 0);
    if (!region)
        region = find_region(window, (uintptr_t)base, 1);
    if (!region || region->base != (uintptr_t)base)
        return misuse(SIM_ERR_BASE, "no region that is attached to the window starts at %p", base);
    announce(window, COMMAND_WIN_DETACH, region);
    if (--region->copies == 0) {
        tdelete(region, &window->attached, compare_regions);
        drop(region);
    }
    return SIM_SUCCESS;
}
