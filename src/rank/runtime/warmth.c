#include "rank/runtime/warmth.h"

#include "rank/runtime/state.h"

#include <link.h>
#include <unistd.h>

enum { LINE_BYTES = 64 };

/* Warming should not take much longer than the burst. Beyond these bounds cold caches matter little, or the memory
 * does not fit a core's cache anyway. */
enum { BYTES_PER_NS = 64, MOST_BYTES = 512 << 10, SHORTEST_NS = 1000, LONGEST_NS = 200000 };

/* The first object is the program. */
static int find_data(struct dl_phdr_info *object, size_t size, void *range)
{
    (void)size;
    for (const ElfW(Phdr) *segment = object->dlpi_phdr; segment < object->dlpi_phdr + object->dlpi_phnum; segment++)
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_W)
            *(range_t *)range =
                (range_t){(const char *)(object->dlpi_addr + segment->p_vaddr), (int64_t)segment->p_memsz};
    return 1;
}

void warmth_init(const char *stack_top)
{
    /* Fibers have one heap. */
    static const char *heap_start;
    heap_start = heap_start ? heap_start : sbrk(0);
    dl_iterate_phdr(find_data, &runtime->warmth.data);
    runtime->warmth.heap.start = heap_start;
    runtime->warmth.stack_top = stack_top;
}

void warmth_note_mapping(const void *start, int64_t bytes)
{
    warmth_t *warmth = &runtime->warmth;
    warmth->mappings[warmth->mapped++ % WARMED_MAPPINGS] = (range_t){start, bytes};
}

/* A prefetch never faults, so it does no harm where nothing is mapped. It asks for the line to write, since the engine
 * may have read it on another core. */
#ifdef __x86_64__
__attribute__((target("prfchw")))
#endif
static void
fetch(range_t range, int64_t *budget)
{
    if (range.bytes > *budget || range.bytes <= 0)
        return;
    *budget -= range.bytes;
    for (int64_t offset = range.bytes - 1; offset >= 0; offset -= LINE_BYTES)
        __builtin_prefetch(range.start + offset, 1);
}

void warmth_restore(void)
{
    warmth_t *warmth = &runtime->warmth;
    int64_t last_ns = warmth->since_stop_ns < LONGEST_NS ? warmth->since_stop_ns : 0;
    int64_t faded_ns = warmth->recent_ns - warmth->recent_ns / 8;
    warmth->recent_ns = last_ns > faded_ns ? last_ns : faded_ns;
    warmth->since_stop_ns = 0;
    if (warmth->recent_ns < SHORTEST_NS)
        return;
    int64_t budget = warmth->recent_ns * BYTES_PER_NS < MOST_BYTES ? warmth->recent_ns * BYTES_PER_NS : MOST_BYTES;
    const char *frame = __builtin_frame_address(0);
    warmth->heap.bytes = (intptr_t)sbrk(0) - (intptr_t)warmth->heap.start;
    fetch(warmth->data, &budget);
    fetch((range_t){frame, (intptr_t)warmth->stack_top - (intptr_t)frame}, &budget);
    for (int i = 0; i < WARMED_MAPPINGS; i++)
        fetch(warmth->mappings[i], &budget);
    fetch(warmth->heap, &budget);
}
