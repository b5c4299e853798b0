#include "rank/runtime/sites.h"

#include "rank/runtime/heap.h"
#include "rank/runtime/state.h"

#include <stdlib.h>

static site_t *slot_of(uint64_t id)
{
    sites_t *sites = &runtime->sites;
    if (!sites->slots) {
        sites->slots = sites->first_slots;
        sites->slot_count = FIRST_SITE_SLOTS;
    }
    size_t slot = id * UINT64_C(0x9e3779b97f4a7c15) >> 32;
    while (sites->slots[slot &= sites->slot_count - 1].number && sites->slots[slot].id != id)
        slot++;
    return &sites->slots[slot];
}

static void grow(sites_t *sites)
{
    site_t *old = sites->slots;
    size_t old_count = sites->slot_count;
    sites->slot_count *= 2;
    sites->slots = heap_zeroed(sites->slot_count, sizeof *old);
    for (size_t i = 0; i < old_count; i++)
        if (old[i].number)
            *slot_of(old[i].id) = old[i];
    if (old != sites->first_slots)
        free(old);
}

static void announce(const stack_path_t *path, uint32_t number)
{
    command_t command = runtime_command(COMMAND_SITE);
    command.new_site = (int32_t)number;
    char *callers = stack_encode(path, &command.data_bytes);
    if (!callers)
        heap_exhausted();
    queue_send(&command, NULL, callers);
    free(callers);
}

void sites_find_path(stack_path_t *path, void *return_address)
{
    stack_walk(path, return_address, &runtime->roster->verdicts);
}

uint32_t sites_number_path(const stack_path_t *path)
{
    sites_t *sites = &runtime->sites;
    site_t *site = slot_of(path->id);
    if (site->number || !path->count || sites->count == MAX_OWN_SITES)
        return site->number;
    uint32_t number = ++sites->count;
    *site = (site_t){path->id, number};
    if (sites->count > sites->slot_count / 2)
        grow(sites);
    announce(path, number);
    return number;
}

/* Apart, so that a call straight from the user's code touches no more of the stack. */
__attribute__((noinline)) static uint32_t walk_to_site(void *return_address)
{
    stack_path_t path;
    sites_find_path(&path, return_address);
    return sites_number_path(&path);
}

uint32_t sites_number(void *return_address)
{
    uint32_t number = slot_of((uintptr_t)return_address)->number;
    return number ? number : walk_to_site(return_address);
}
