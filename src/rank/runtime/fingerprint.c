#include "rank/runtime/fingerprint.h"

#include <link.h>
#include <stddef.h>
#include <unwind.h>

enum { FRAMES = 6, MAX_STACK_BYTES = 8 << 10, MAX_STATIC_BYTES = 32 << 10 };

/* Those that a call preserves, by their DWARF numbers. */
#if defined(__x86_64__)
static const int registers[] = {3, 6, 12, 13, 14, 15};
#elif defined(__aarch64__)
static const int registers[] = {19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29};
#else
#define NO_REGISTERS
#endif

#ifdef NO_REGISTERS
uint64_t fingerprint_of_caller(const void *return_address)
{
    return (void)return_address, 0;
}
#else
typedef struct {
    uintptr_t return_address;
    uintptr_t stack, stack_end;
    int frames;
    uint64_t hash;
} walk_t;

static uint64_t mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 32;
}

static _Unwind_Reason_Code visit(struct _Unwind_Context *frame, void *argument)
{
    walk_t *walk = argument;
    if (!walk->stack && _Unwind_GetIP(frame) != walk->return_address)
        return _URC_NO_REASON;
    if (!walk->stack) {
        walk->stack = _Unwind_GetCFA(frame);
        for (size_t i = 0; i < sizeof registers / sizeof *registers; i++)
            walk->hash = mix(walk->hash, _Unwind_GetGR(frame, registers[i]));
    }
    walk->stack_end = _Unwind_GetCFA(frame);
    return walk->frames++ < FRAMES ? _URC_NO_REASON : _URC_END_OF_STACK;
}

__attribute__((no_sanitize("address"))) static uint64_t mix_memory(uint64_t hash, uintptr_t first, size_t bytes)
{
    /* Sums keep up with the cache, and the second tells where a word has changed. */
    uint64_t sum = 0, sum_of_sums = 0;
    for (const uint64_t *word = (const uint64_t *)(first & -sizeof *word); bytes >= sizeof *word; bytes -= sizeof *word)
        sum_of_sums += sum += *word++;
    return mix(mix(hash, sum), sum_of_sums);
}

/* The first object is the program. */
static int mix_static_data(struct dl_phdr_info *object, size_t size, void *hash)
{
    (void)size;
    for (const ElfW(Phdr) *segment = object->dlpi_phdr; segment < object->dlpi_phdr + object->dlpi_phnum; segment++)
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_W && segment->p_memsz <= MAX_STATIC_BYTES)
            *(uint64_t *)hash = mix_memory(*(uint64_t *)hash, object->dlpi_addr + segment->p_vaddr, segment->p_memsz);
    return 1;
}

uint64_t fingerprint_of_caller(const void *return_address)
{
    walk_t walk = {.return_address = (uintptr_t)return_address};
    _Unwind_Backtrace(visit, &walk);
    if (!walk.stack)
        return 0;
    dl_iterate_phdr(mix_static_data, &walk.hash);
    size_t bytes = walk.stack_end - walk.stack;
    return mix_memory(walk.hash, walk.stack, bytes < MAX_STACK_BYTES ? bytes : MAX_STACK_BYTES) | 1;
}
#endif
