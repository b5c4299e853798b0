#include "rank/runtime/fold.h"

#include "rank/runtime/carrier.h"
#include "rank/runtime/fiber.h"
#include "rank/runtime/replacement.h"
#include "rank/runtime/state.h"

#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

/* It cannot use the heap, whose calls come here. Allocations past the last stay unfolded. */
enum { MAX_FOLDED = 4096, ALIGNMENT = 4096 };

typedef struct folded {
    char *address;
    size_t bytes;
} folded_t;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

bool fold_takes(size_t bytes)
{
    return runtime->channel && runtime->roster->fold_bytes && bytes >= (size_t)runtime->roster->fold_bytes &&
           bytes <= PTRDIFF_MAX && runtime->folding.count < MAX_FOLDED;
}

static bool cover(folded_t range)
{
    shared_span_t pages = runtime->roster->fold;
    for (size_t done = 0; done < range.bytes;) {
        int64_t room = pages.bytes - runtime->folding.next_offset, left = (int64_t)(range.bytes - done);
        shared_span_t piece = {pages.offset + runtime->folding.next_offset, left < room ? left : room};
        if (!carrier_map(range.address + done, piece, true))
            return false;
        done += piece.bytes;
        runtime->folding.next_offset = (runtime->folding.next_offset + piece.bytes) % pages.bytes;
    }
    return true;
}

void *fold_map(size_t bytes)
{
    size_t page = sysconf(_SC_PAGESIZE);
    folded_t range = {.bytes = (bytes + page - 1) / page * page};
    range.address = mmap(NULL, range.bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (range.address == MAP_FAILED)
        return NULL;
    pthread_mutex_lock(&mutex);
    folded_t *folded = runtime->folding.all;
    if (!folded)
        runtime->folding.all = folded =
            mmap(NULL, MAX_FOLDED * sizeof *folded, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    bool covered = folded != MAP_FAILED && runtime->folding.count < MAX_FOLDED && cover(range);
    if (covered)
        folded[runtime->folding.count++] = range;
    pthread_mutex_unlock(&mutex);
    if (!covered) {
        munmap(range.address, range.bytes);
        if (runtime->fiber)
            fiber_give_up("folds more allocations than vm.max_map_count allows one process");
        return NULL;
    }
    runtime->channel->has_folded = true;
    return range.address;
}

/* Returns its size, or 0. */
static size_t look_up(const void *address, bool forget)
{
    if ((uintptr_t)address % ALIGNMENT != 0 || !address)
        return 0;
    size_t bytes = 0;
    pthread_mutex_lock(&mutex);
    folded_t *folded = runtime->folding.all;
    for (int i = 0; i < runtime->folding.count && !bytes; i++) {
        if (folded[i].address != address)
            continue;
        bytes = folded[i].bytes;
        if (forget)
            folded[i] = folded[--runtime->folding.count];
    }
    pthread_mutex_unlock(&mutex);
    return bytes;
}

bool fold_unmap(void *address)
{
    size_t bytes = look_up(address, true);
    if (bytes)
        munmap(address, bytes);
    return bytes != 0;
}

void fold_touch_all(void)
{
    pthread_mutex_lock(&mutex);
    folded_t *folded = runtime->folding.all;
    for (int i = 0; i < runtime->folding.count; i++)
        madvise(folded[i].address, folded[i].bytes, MADV_POPULATE_WRITE);
    pthread_mutex_unlock(&mutex);
}

/* The linker's names for where this library begins and its code ends. */
extern const char library_start[] __asm__("__ehdr_start") __attribute__((visibility("hidden")));
extern const char library_end[] __asm__("_etext") __attribute__((visibility("hidden")));

/* This library's own tables and buffers must keep what they hold. */
static void *allocate(size_t bytes, const void *caller)
{
    bool is_own = (uintptr_t)caller >= (uintptr_t)library_start && (uintptr_t)caller < (uintptr_t)library_end;
    return fold_takes(bytes) && !is_own ? fold_map(bytes) : NULL;
}

static size_t size_of(const void *address)
{
    return look_up(address, false);
}

REPLACEMENT const folder_t rmasim_folder = {allocate, size_of, fold_unmap};
