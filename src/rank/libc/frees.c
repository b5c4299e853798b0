/* Tells the race check of memory that the program gives back. */
#include "rank/runtime/notes.h"
#include "rank/runtime/replacement.h"

#include <malloc.h>
#include <stdlib.h>
#include <sys/mman.h>

#define CALLER __builtin_return_address(0)

static bool is_loaded;

__attribute__((constructor)) static void note_loading(void)
{
    is_loaded = true;
}

/* AddressSanitizer frees memory as it starts, when it can neither check code nor tell a size. */
static bool is_wanted(void)
{
    return is_loaded && !rmasim_note_taker.is_library(NULL) && rmasim_note_taker.watch(0, INT64_MAX) != WATCHED_NOT;
}

void free(void *memory)
{
    static __typeof__(free) *plain;
    static _Thread_local __attribute__((tls_model("initial-exec"))) volatile bool is_looking;
    /* dlsym may free an old error's text, which is then left where it is. */
    if (!memory || (!plain && is_looking))
        return;
    if (!plain) {
        is_looking = true;
        plain = LIBC(free);
        is_looking = false;
    }
    if (is_wanted())
        rmasim_note_taker.free(memory, malloc_usable_size(memory), CALLER);
    plain(memory);
}

void *realloc(void *memory, size_t bytes)
{
    size_t old_bytes = is_wanted() ? malloc_usable_size(memory) : 0;
    void *moved = LIBC(realloc)(memory, bytes);
    if (old_bytes && moved && moved != memory)
        rmasim_note_taker.free(memory, old_bytes, CALLER);
    return moved;
}

int munmap(void *memory, size_t bytes)
{
    if (is_wanted())
        rmasim_note_taker.free(memory, bytes, CALLER);
    return LIBC(munmap)(memory, bytes);
}
