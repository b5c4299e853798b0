#include "stack/known.h"

#include <gnu/libc-version.h>
#include <limits.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { FIRST_SLOTS = 32 };

/* An open hash table, at most half full. */
static struct {
    known_frame_t **slots;
    size_t slot_count, count;
} table;

static known_frame_t **slot_of(uint64_t id)
{
    size_t slot = callers_mix(0, id);
    while (table.slots[slot &= table.slot_count - 1] && table.slots[slot]->id != id)
        slot++;
    return &table.slots[slot];
}

static bool grow(void)
{
    size_t old_count = table.slot_count, count = old_count ? 2 * old_count : FIRST_SLOTS;
    known_frame_t **old = table.slots, **slots = calloc(count, sizeof *slots);
    if (!slots)
        return false;
    table.slots = slots;
    table.slot_count = count;
    for (size_t i = 0; i < old_count; i++)
        if (old[i])
            *slot_of(old[i]->id) = old[i];
    free(old);
    return true;
}

static known_frame_t *find(uint64_t id)
{
    if (2 * table.count >= table.slot_count && !grow())
        return NULL;
    known_frame_t **slot = slot_of(id);
    if (!*slot && (*slot = calloc(1, sizeof **slot))) {
        (*slot)->id = id;
        table.count++;
    }
    return *slot;
}

known_frame_t *known_native_frame(uintptr_t return_address)
{
    return find(return_address);
}

known_frame_t *known_python_frame(const python_frame_t *frame)
{
    known_frame_t *known = find(frame->id);
    if (!known || known->caller.file)
        return known;
    if (!python_describe(frame, &known->caller))
        return NULL;
    known->key = caller_key(&known->caller);
    return known;
}

static bool holds(const struct dl_phdr_info *object, uintptr_t address)
{
    for (const ElfW(Phdr) *segment = object->dlpi_phdr; segment < object->dlpi_phdr + object->dlpi_phnum; segment++)
        if (segment->p_type == PT_LOAD && address - (object->dlpi_addr + segment->p_vaddr) < segment->p_memsz)
            return true;
    return false;
}

static int describe_if_held(struct dl_phdr_info *object, size_t size, void *argument)
{
    (void)size;
    known_frame_t *frame = argument;
    /* A return address may belong to the next line already. */
    uintptr_t address = frame->id - 1;
    if (!holds(object, address))
        return 0;
    static char program[PATH_MAX];
    if (!*object->dlpi_name && !*program && readlink("/proc/self/exe", program, sizeof program - 1) < 0)
        return 0;
    /* A library's name goes when it is unloaded. */
    const char *file = *object->dlpi_name ? strdup(object->dlpi_name) : program;
    frame->caller = (caller_t){*object->dlpi_name ? CALLER_IN_SHARED_LIBRARY : CALLER_IN_PROGRAM, file ? file : "", "",
                               address - object->dlpi_addr};
    frame->is_interpreter = holds(object, python_address());
    /* The engine would say so too, but the recorder has none to ask. */
    if (holds(object, (uintptr_t)gnu_get_libc_version()))
        frame->verdict = VERDICT_ENDS;
    return 1;
}

void known_describe(known_frame_t *frame)
{
    if (!dl_iterate_phdr(describe_if_held, frame))
        frame->caller = (caller_t){CALLER_IN_SHARED_LIBRARY, "", "", 0};
    frame->key = caller_key(&frame->caller);
}
