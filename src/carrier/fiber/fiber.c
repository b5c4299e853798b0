#include "carrier/fiber/fiber.h"

#include "base/pages.h"
#include "carrier/fiber/probe.h"
#include "carrier/fiber/signals.h"
#include "carrier/fiber/turns.h"
#include "carrier/program.h"
#include "command/handover.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/personality.h>
#include <sys/prctl.h>

/* Tells the engine that rmasim has set OMP_NUM_THREADS, and not the user. */
#define SETS_THREADS_VARIABLE "RMASIM_SETS_THREADS"

fibers_t fibers;

bool fibers_enter_program(const program_t *program, const char *path, int ranks, bool measures, bool folds,
                          char **arguments, GError **error)
{
    g_auto(GStrv) environment = program_environment(program, ranks, folds, "libfibers.so");
    environment = g_environ_unsetenv(environment, CHANNEL_VARIABLE);
    environment = g_environ_setenv(environment, RANK_VARIABLE, "0", TRUE);
    environment = g_environ_setenv(environment, SETS_THREADS_VARIABLE, g_getenv("OMP_NUM_THREADS") ? "" : "1", TRUE);
    /* Otherwise each rank would look each function up again. */
    environment = g_environ_setenv(environment, "LD_BIND_NOW", "1", TRUE);
    g_autoptr(GPtrArray) words = g_ptr_array_new();
    g_autofree char *engine = g_build_filename(program->library_folder, "engine.so", NULL);
    g_ptr_array_add(words, program->command[0]);
    g_ptr_array_add(words, engine);
    for (char **word = arguments; *word; word++)
        g_ptr_array_add(words, *word);
    g_ptr_array_add(words, NULL);
    if (!measures)
        personality(personality(0xffffffff) | ADDR_NO_RANDOMIZE);
    execve(path, (char **)words->pdata, environment);
    return refuse(error, "cannot run %s: %s", program->command[0], g_strerror(errno));
}

static bool start(carrier_t *carrier, const program_t *program, GError **error)
{
    fibers.command = program->command;
    fibers.sets_threads = g_strcmp0(g_getenv(SETS_THREADS_VARIABLE), "1") == 0;
    fibers.measures = fibers.reads_cpu_clock = carrier->roster->measures;
    arena_keep_private(carrier->arena);
    return signals_install(error);
}

static channel_t *channel(carrier_t *carrier G_GNUC_UNUSED, int rank)
{
    return fiber_channel(rank);
}

/* A rank stops a few frames deep, with a record or two in its queue. */
static void prepare(carrier_t *carrier G_GNUC_UNUSED, int rank)
{
    const size_t usual_bytes = 512;
    const fiber_t *fiber = &fibers.all[rank];
    prefetch(fiber_channel(rank), offsetof(channel_t, queue) + sizeof(queue_record_t));
    if (fiber->state != FIBER_STOPPED)
        return;
    prefetch(fibers.stacks.is_shared ? fiber->frames.copy : fiber->context, usual_bytes);
    prefetch(variables_stored(&fibers.variables, rank), MIN(fibers.variables.bytes, usual_bytes));
}

static attached_t attach(carrier_t *carrier G_GNUC_UNUSED, int rank, GError **error G_GNUC_UNUSED)
{
    fibers.all[rank].called_init = true;
    return ATTACHED;
}

static bool copy(carrier_t *carrier G_GNUC_UNUSED, int rank, direction_t direction, const piece_t *pieces, size_t count)
{
    return fibers.all[rank].state != FIBER_ENDED && signals_guard_copy(rank, direction, pieces, count);
}

static bool cpu_time(carrier_t *carrier G_GNUC_UNUSED, int rank, int64_t *ns_p)
{
    *ns_p = fibers.all[rank].cpu_ns;
    return true;
}

static bool always(carrier_t *carrier G_GNUC_UNUSED, int rank G_GNUC_UNUSED)
{
    return true;
}

static bool never(carrier_t *carrier G_GNUC_UNUSED, int rank G_GNUC_UNUSED)
{
    return false;
}

static void release(carrier_t *carrier G_GNUC_UNUSED, int rank G_GNUC_UNUSED)
{
}

static const failure_t *first_failure(carrier_t *carrier G_GNUC_UNUSED)
{
    return fibers.has_failure ? &fibers.first_failure : NULL;
}

static void end(carrier_t *carrier G_GNUC_UNUSED)
{
    signals_uninstall();
}

static void free_carrier(carrier_t *carrier)
{
    signals_uninstall();
    variables_clear(&fibers.variables);
    stacks_unmap(&fibers.stacks);
    g_clear_pointer(&carrier->arena, arena_free);
    if (fibers.channels != MAP_FAILED)
        munmap(fibers.channels, (size_t)fibers.count * CHANNEL_STRIDE);
    for (int rank = 0; rank < fibers.count; rank++)
        g_free(fibers.all[rank].frames.copy);
    g_free(fibers.all);
    fibers = (fibers_t){0};
}

/* Whenever the engine runs, no rank does. */
static const carrier_ops_t ops = {.start = start,
                                  .channel = channel,
                                  .resume = fiber_resume,
                                  .await = fiber_await,
                                  .await_exit = fiber_await_exit,
                                  .prepare = prepare,
                                  .attach = attach,
                                  .copy = copy,
                                  .memory_rests = always,
                                  .cpu_time = cpu_time,
                                  .has_threads = never,
                                  .hold = always,
                                  .probe = fiber_probe,
                                  .release = release,
                                  .first_failure = first_failure,
                                  .end = end,
                                  .free = free_carrier};

static bool allocate(GError **error)
{
    carrier_t *carrier = &fibers.carrier;
    size_t bytes = (size_t)fibers.count * CHANNEL_STRIDE;
    fibers.all = g_new0(fiber_t, fibers.count);
    fibers.channels = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (fibers.channels == MAP_FAILED)
        return refuse(error, "cannot map the queues of %d ranks; see `ulimit -v` and vm.overcommit_memory",
                      fibers.count);
    madvise(fibers.channels, bytes, MADV_NOHUGEPAGE);
    if (!(carrier->arena = arena_new(error)))
        return false;
    block_t *block = arena_allocate(carrier->arena, (int64_t)offsetof(roster_t, locations[fibers.count]));
    if (!block || !variables_init(&fibers.variables, fibers.program, fibers.count))
        return refuse(error, "there is no memory for the variables of %d ranks: use --carrier process", fibers.count);
    carrier->roster = (roster_t *)block->memory;
    return true;
}

carrier_t *carrier_of_fibers(const fiber_program_t *loaded, int ranks, GError **error)
{
    /* This process is rmasim to whoever started it. */
    prctl(PR_SET_NAME, "rmasim");
    fibers = (fibers_t){.carrier = {&ops, .is_in_process = true}, .program = loaded, .count = ranks};
    if (!stacks_map(&fibers.stacks, ranks, error))
        return NULL;
    if (allocate(error))
        return &fibers.carrier;
    free_carrier(&fibers.carrier);
    return NULL;
}
