/* Lets libfibers.so give each rank a library of its own. */
#include "rank/mpi/core/library.h"
#include "rank/runtime/fiber.h"
#include "rank/runtime/state.h"

static void begin(const fiber_start_t *start)
{
    fiber_begin(start);
    library = heap_zeroed(1, sizeof *library);
}

const rank_library_t rmasim_rank_library = {{&runtime, &library}, begin, fiber_give_up};
