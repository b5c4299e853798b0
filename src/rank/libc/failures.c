/* A race often makes the program fail a check of its own. So the engine gets to see what came just before. */
#include "rank/runtime/notes.h"
#include "rank/runtime/replacement.h"

#undef NDEBUG
#include <assert.h>
#include <stdlib.h>

void __assert_fail(const char *condition, const char *file, unsigned line, const char *function)
{
    rmasim_note_taker.hand_in(__builtin_return_address(0));
    LIBC(__assert_fail)(condition, file, line, function);
    __builtin_unreachable();
}

void abort(void)
{
    rmasim_note_taker.hand_in(__builtin_return_address(0));
    LIBC(abort)();
    __builtin_unreachable();
}

void exit(int status)
{
    if (status != EXIT_SUCCESS)
        rmasim_note_taker.hand_in(__builtin_return_address(0));
    LIBC(exit)(status);
    __builtin_unreachable();
}
