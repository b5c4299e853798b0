#include "mpi/link_sites.h"

#include "mpi/link.h"
#include "mpi/link_queue.h"

#include <limits.h>
#include <link.h>
#include <string.h>
#include <unistd.h>
#include <unwind.h>

/* Past MAX_SITES, further sites stay unknown. */
enum { SLOT_BITS = 13, SLOTS = 1 << SLOT_BITS, MAX_SITES = SLOTS / 2, IN_BINDING = UINT16_MAX };

/* An open hash table of indexes, so that a program with few sites touches few pages. */
static uint16_t slots[SLOTS];
static struct {
    uintptr_t address;
    uint16_t number;
} sites[MAX_SITES + 1];
static uint16_t site_count;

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
    return strstr(path, "/libmpi") || strstr(path, "/libcaf_");
}

static uint16_t announce(uintptr_t address, uint16_t number)
{
    /* A return address may belong to the next line already. */
    module_t module = {.address = address - 1};
    if (!dl_iterate_phdr(holds_address, &module))
        return 0;
    if (is_binding(module.path))
        return IN_BINDING;
    static char program[PATH_MAX];
    if (!*module.path && !*program && readlink("/proc/self/exe", program, sizeof program - 1) < 0)
        return 0;
    const char *path = *module.path ? module.path : program;
    command_t command = link_command(COMMAND_SITE);
    command.new_object = number;
    command.displacement = (int64_t)(module.address - module.base);
    command.data_bytes = (int64_t)strlen(path);
    queue_send(&command, NULL, path);
    return number;
}

static uint16_t look_up(uintptr_t address)
{
    size_t slot = address * UINT64_C(0x9e3779b97f4a7c15) >> (64 - SLOT_BITS);
    while (slots[slot] && sites[slots[slot]].address != address)
        slot = (slot + 1) % SLOTS;
    if (!slots[slot] && site_count < MAX_SITES) {
        slots[slot] = ++site_count;
        sites[site_count].address = address;
        sites[site_count].number = announce(address, site_count);
    }
    return sites[slots[slot]].number;
}

static _Unwind_Reason_Code leave_bindings(struct _Unwind_Context *frame, void *number_p)
{
    uint16_t *number = number_p;
    *number = look_up(_Unwind_GetIP(frame));
    return *number == IN_BINDING ? _URC_NO_REASON : _URC_END_OF_STACK;
}

uint32_t sites_number(void *return_address)
{
    uint16_t number = return_address ? look_up((uintptr_t)return_address) : 0;
    if (number == IN_BINDING)
        _Unwind_Backtrace(leave_bindings, &number);
    return number == IN_BINDING ? 0 : number;
}
