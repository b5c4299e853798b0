/* Starts the engine where libc would start the program. */
#include "rank/fibers/life.h"
#include "rank/fibers/objects.h"
#include "rank/fibers/self.h"

#include <stdio.h>
#include <unistd.h>

static main_t *program_main;

static void run_rank(const fiber_start_t *start)
{
    life_run(start, program_main);
}

REPLACEMENT int start_main(main_t *main_function, int argc, char **argv) __asm__("__libc_start_main");

int start_main(main_t *main_function, int argc, char **argv)
{
    const int status_refused = 125;
    static fiber_program_t program = {.run_rank = run_rank};
    program_main = main_function;
    objects_describe(&program);
    void *engine = argc > 1 ? dlmopen(LM_ID_NEWLM, argv[1], RTLD_LAZY) : NULL;
    fiber_engine_t *entry = engine ? (fiber_engine_t *)dlsym(engine, FIBER_ENGINE_ENTRY) : NULL;
    if (entry)
        entry(&program, argc - 2, argv + 2);
    /* Writing to a stream would look up libc's functions, which frees the loader's text. */
    dprintf(STDERR_FILENO, "rmasim: cannot load the engine beside the program: %s; use --carrier process\n", dlerror());
    _exit(status_refused);
}
