#include "rank/runtime/sites.h"

#include "rank/runtime/heap.h"
#include "rank/runtime/modules.h"
#include "rank/runtime/state.h"

#include <limits.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <unwind.h>

/* Past MAX_SITES, further sites stay unknown. */
enum { MAX_SITES = 30000, IN_BINDING = UINT16_MAX };

typedef struct {
    uintptr_t address, base;
    const char *path;
} module_t;

static int holds_address(struct dl_phdr_info *object, size_t size, void *argument)
{
    (void)size;
    module_t *module = argument;
    for (int i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD && module->address - (object->dlpi_addr + segment->p_vaddr) < segment->p_memsz) {
            module->base = object->dlpi_addr;
            module->path = object->dlpi_name;
            return 1;
        }
    }
    return 0;
}

static bool is_binding(const char *path)
{
    return module_is_binding(path) || strstr(path, "/libcaf_");
}

static uint16_t announce(uintptr_t address, uint16_t number)
{
    /* A return address may belong to the next line already. */
    module_t module = {.address = address - 1};
    if (!dl_iterate_phdr(holds_address, &module))
        return 0;
    if (is_binding(module.path))
        return IN_BINDING;
    /* It is the same for all ranks of a process. */
    static char program[PATH_MAX];
    if (!*module.path && !*program && readlink("/proc/self/exe", program, sizeof program - 1) < 0)
        return 0;
    const char *path = *module.path ? module.path : program;
    command_t command = runtime_command(COMMAND_SITE);
    command.new_site = number;
    command.offset = (int64_t)(module.address - module.base);
    command.data_bytes = (int64_t)strlen(path);
    queue_send(&command, NULL, path);
    return number;
}

static site_t *slot_of(uintptr_t address)
{
    site_t *slots = runtime->sites.slots;
    size_t slot = address * UINT64_C(0x9e3779b97f4a7c15) >> 32;
    while (slots[slot &= runtime->sites.slot_count - 1].address && slots[slot].address != address)
        slot++;
    return &slots[slot];
}

static void grow(sites_t *sites)
{
    site_t *old = sites->slots;
    size_t old_count = sites->slot_count;
    sites->slot_count *= 2;
    sites->slots = heap_zeroed(sites->slot_count, sizeof *old);
    for (size_t i = 0; i < old_count; i++)
        if (old[i].address)
            *slot_of(old[i].address) = old[i];
    if (old != sites->first_slots)
        free(old);
}

static uint16_t look_up(uintptr_t address)
{
    sites_t *sites = &runtime->sites;
    if (!sites->slots) {
        sites->slots = sites->first_slots;
        sites->slot_count = FIRST_SITE_SLOTS;
    }
    site_t *site = slot_of(address);
    if (site->address || !address || sites->count == MAX_SITES)
        return site->number;
    uint16_t number = announce(address, ++sites->count);
    *site = (site_t){address, number};
    if (sites->count > sites->slot_count / 2)
        grow(sites);
    return number;
}

static _Unwind_Reason_Code leave_bindings(struct _Unwind_Context *frame, void *number_p)
{
    uint16_t *number = number_p;
    *number = look_up(_Unwind_GetIP(frame));
    return *number == IN_BINDING ? _URC_NO_REASON : _URC_END_OF_STACK;
}

uint32_t sites_number(void *return_address)
{
    uint16_t number = look_up((uintptr_t)return_address);
    if (number == IN_BINDING)
        _Unwind_Backtrace(leave_bindings, &number);
    return number == IN_BINDING ? 0 : number;
}
