#include "cli/carriers.h"

#include "base/units.h"
#include "carrier/fiber/fiber.h"
#include "carrier/fiber/inspection.h"
#include "carrier/limits.h"
#include "carrier/program.h"

#include <sched.h>
#include <sys/resource.h>

enum { WISH_AUTO, WISH_PROCESS, WISH_FIBER };

/* To copy more at each switch takes as long as to switch processes. */
enum { MOST_QUICK_VARIABLE_BYTES = 64 << 10 };

/* That each rank of a program which opens files should be able to have. */
enum { FILES_PER_RANK = 8 };

/* Once this is the engine inside the program's process. */
static struct {
    const fiber_program_t *program;
    const char *reason;
} hosted;

static int usable_cores(void)
{
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : (int)g_get_num_processors();
}

static bool is_limited(int resource)
{
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
}

/* Whether the options speak for fibers. The reason is for or against. */
static bool favours_fibers(const run_request_t *request, const options_t *options, const char **reason_p)
{
    /* With more, switching among the processes costs more than further cores are likely to save. */
    const int most_processes_a_core = 2048;
    int cores = usable_cores();
    if (request->fold_bytes)
        *reason_p = "folded memory takes mappings, of which one process may have too few";
    else if (request->passes > 1)
        *reason_p = "each pass should begin with a new heap";
    else if (is_limited(RLIMIT_AS) || is_limited(RLIMIT_DATA))
        *reason_p = "fibers would share one limit on memory";
    else if (options->computes && cores > 1 && options->placement.ranks <= cores * most_processes_a_core)
        *reason_p = "computation is measured, and processes use all cores for it";
    else
        *reason_p = NULL;
    if (*reason_p)
        return false;
    *reason_p = !options->computes ? "the program is safe among fibers, and no computation is measured"
                : cores == 1       ? "the program is safe among fibers, and there is only one core"
                                   : "the program is safe among fibers, and there are thousands of ranks for each core";
    return true;
}

/* Returns the program's path, for g_free. */
static char *inspect(const run_request_t *request, int ranks, needs_t *needs_p, GError **error)
{
    bool is_script;
    g_autofree char *path = program_find(request->program.command[0], &is_script, error);
    if (path && is_script)
        (void)refuse(error, "%s is a script", request->program.command[0]);
    else if (path && fibers_inspect(&request->program, path, ranks, needs_p, error))
        return g_steal_pointer(&path);
    return NULL;
}

static bool enter_program(const run_request_t *request, const options_t *options, const char *path, const char *reason,
                          char **argv, GError **error)
{
    g_autofree char *rmasim = installation_program();
    g_autoptr(GPtrArray) words = g_ptr_array_new();
    g_ptr_array_add(words, rmasim ? rmasim : "rmasim");
    g_ptr_array_add(words, (char *)reason);
    for (char **word = argv; *word; word++)
        g_ptr_array_add(words, *word);
    g_ptr_array_add(words, NULL);
    return fibers_enter_program(&request->program, path, options->placement.ranks, options->computes,
                                request->fold_bytes, (char **)words->pdata, error);
}

/* It gets the words of enter_program. */
__attribute__((visibility("default"))) fiber_engine_t engine_main __asm__(FIBER_ENGINE_ENTRY);

void engine_main(const fiber_program_t *program, int argc, char **argv)
{
    /* Both C libraries begin with the same array. */
    environ = g_strdupv(environ);
    hosted.program = program;
    hosted.reason = argv[1];
    installation_set_program(argv[0]);
    cli_prepare();
    exit(cli_run(argc - 2, argv + 2));
}

static bool settle(options_t *options, const char *carrier, const char *reason)
{
    options->carrier = carrier;
    options->carrier_reason = g_utf8_make_valid(reason, -1);
    return true;
}

static bool choose_freely(const run_request_t *request, char **argv, options_t *options, GError **error)
{
    int ranks = options->placement.ranks;
    const char *reason;
    bool is_favoured = favours_fibers(request, options, &reason), has_choice = limits_check_processes(ranks, NULL);
    if (!is_favoured && has_choice)
        return settle(options, "process", reason);
    needs_t needs;
    g_autoptr(GError) obstacle = NULL;
    g_autofree char *path = inspect(request, ranks, &needs, &obstacle);
    if (!path)
        return settle(options, "process", obstacle->message);
    if (has_choice && needs.variable_bytes > MOST_QUICK_VARIABLE_BYTES) {
        g_autofree char *slow = g_strdup_printf("fibers would copy %s of variables at each switch",
                                                units_format((double)needs.variable_bytes, UNIT_SIZE).text);
        return settle(options, "process", slow);
    }
    if (has_choice && needs.opens_files && (int64_t)(ranks + 2) * FILES_PER_RANK > limits_max_open_files())
        return settle(options, "process", "fibers would share one limit on open files");
    if (!has_choice)
        reason = "the program is safe among fibers, and this machine does not allow so many processes";
    return enter_program(request, options, path, reason, argv, error);
}

bool carriers_choose(const char *wish, const run_request_t *request, char **argv, options_t *options, GError **error)
{
    int wished;
    if (!options_parse_word("--carrier", wish, "auto, process, fiber", &wished, error))
        return false;
    if (hosted.program)
        return settle(options, "fiber", hosted.reason);
    if (wished == WISH_AUTO)
        return choose_freely(request, argv, options, error);
    if (wished == WISH_PROCESS)
        return settle(options, "process", "--carrier asks for it");
    needs_t needs;
    g_autoptr(GError) obstacle = NULL;
    g_autofree char *path = inspect(request, options->placement.ranks, &needs, &obstacle);
    return path ? enter_program(request, options, path, "--carrier asks for it", argv, error)
                : refuse(error, "--carrier fiber: %s; use --carrier process", obstacle->message);
}

carrier_t *carriers_new(int ranks, GError **error)
{
    return hosted.program ? carrier_of_fibers(hosted.program, ranks, error) : carrier_of_processes(ranks, error);
}
