#include "carrier/process/launch.h"

#include "carrier/process/affinity.h"
#include "carrier/program.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <sys/personality.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>

/* The engine must wake on time to hold a rank that computes, though that rank or another program has its core. From
 * Linux 6.12 on, a process with a short time slice preempts the others. The ranks do not inherit it. */
static void ask_for_short_slices(void)
{
    const uint64_t reset_on_fork = 1, slice_ns = 100000;
    struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t runtime, deadline, period;
    } attributes = {sizeof attributes, SCHED_OTHER, reset_on_fork, getpriority(PRIO_PROCESS, 0), .runtime = slice_ns};
    if (sched_getscheduler(0) == SCHED_OTHER)
        syscall(SYS_sched_setattr, 0, &attributes, 0);
}

/* What the ranks inherit from the engine. */
static void prepare_process(const roster_t *roster, cores_t cores)
{
    affinity_begin(cores);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    if (roster->measures) {
        ask_for_short_slices();
        return;
    }
    affinity_choose_core();
    personality(personality(0xffffffff) | ADDR_NO_RANDOMIZE);
    /* One that wakes another is about to sleep, and need not be preempted. */
    if (sched_getscheduler(0) == SCHED_OTHER)
        sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){0});
}

static char **set_number(char **environment, const char *name, int number)
{
    g_autofree char *text = g_strdup_printf("%d", number);
    return g_environ_setenv(environment, name, text, TRUE);
}

static char **common_environment(const processes_t *all, const program_t *program)
{
    const roster_t *roster = all->carrier.roster;
    g_autofree char *shared_path = arena_path(all->carrier.arena);
    g_autofree char *sanitizer_options = g_strconcat("verify_asan_link_order=0:", g_getenv("ASAN_OPTIONS"), NULL);
    char **environment = program_environment(program, roster->ranks, roster->fold_bytes, NULL);
    environment = g_environ_setenv(environment, "ASAN_OPTIONS", sanitizer_options, TRUE);
    return g_environ_setenv(environment, CHANNEL_VARIABLE, shared_path, TRUE);
}

static bool spawn(const char *path, char **words, char **environment, bool reads_input, pid_t *pid_p, GError **error)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    if (!reads_input)
        posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    int failure = posix_spawnp(pid_p, path, &actions, NULL, words, environment);
    posix_spawn_file_actions_destroy(&actions);
    if (failure == ENOEXEC)
        return refuse(error, "cannot run %s: it is neither a program for this machine nor a script with a #! line",
                      words[0]);
    return !failure || refuse(error, "cannot run %s: %s", words[0], g_strerror(failure));
}

static char **debugger_command(const program_t *program, const char *path)
{
    GPtrArray *words = g_ptr_array_new();
    for (char **word = program->debugger; *word; word++)
        g_ptr_array_add(words, *word);
    g_ptr_array_add(words, (char *)path);
    for (char **word = program->command + 1; *word; word++)
        g_ptr_array_add(words, *word);
    g_ptr_array_add(words, NULL);
    return (char **)g_ptr_array_free(words, FALSE);
}

static bool spawn_each(processes_t *all, const program_t *program, const char *path, char ***environment,
                       GError **error)
{
    for (int rank = 0; rank < all->count; rank++) {
        *environment = set_number(*environment, RANK_VARIABLE, rank);
        if (all->launch->sets_threads)
            *environment = set_number(*environment, "OMP_NUM_THREADS", all->carrier.roster->locations[rank].cores);
        g_autofree char **debugged =
            program->debugger && rank == program->debugged_rank ? debugger_command(program, path) : NULL;
        if (!spawn(debugged ? debugged[0] : path, debugged ? debugged : program->command, *environment,
                   rank == (program->debugger ? program->debugged_rank : 0), &all->processes[rank].child, error))
            return false;
    }
    return true;
}

/* The program is loaded once, and forks the ranks before any of its code has run. */
static bool spawn_template(processes_t *all, const program_t *program, const char *path, char ***environment,
                           GError **error)
{
    const int loader_failure = 127;
    int gate[2], status = 0;
    if (pipe2(gate, O_CLOEXEC) < 0)
        return refuse(error, "cannot create a pipe: %s", g_strerror(errno));
    fcntl(all->launch->gate = gate[0], F_SETFD, 0);
    *environment = g_environ_setenv(*environment, RANK_VARIABLE, RANK_OF_TEMPLATE, TRUE);
    pid_t template;
    bool spawned = spawn(path, program->command, *environment, true, &template, error);
    while (spawned && waitpid(template, &status, 0) < 0 && errno == EINTR)
        ;
    int count = 0;
    for (; count < all->count && all->processes[count].doorbell->forked > 0; count++)
        all->processes[count].child = all->processes[count].doorbell->forked;
    close(gate[0]);
    close(gate[1]);
    if (!spawned || count == all->count)
        return spawned;
    if (WIFEXITED(status) && (WEXITSTATUS(status) == EAGAIN || WEXITSTATUS(status) == ENOMEM))
        return refuse(error, "cannot start rank %d: %s; see `ulimit -u` and `free`", count,
                      g_strerror(WEXITSTATUS(status)));
    if (WIFEXITED(status) && WEXITSTATUS(status) == loader_failure)
        return refuse(error, "cannot run %s: a library or a symbol that it needs is missing", program->command[0]);
    return refuse(error, "cannot run %s: it did not load rmasim's MPI library", program->command[0]);
}

bool launch_ranks(processes_t *all, const program_t *program, GError **error)
{
    bool is_script;
    g_autofree char *path = program_find(program->command[0], &is_script, error);
    if (!path)
        return false;
    all->launch->sets_threads = !g_getenv("OMP_NUM_THREADS");
    prepare_process(all->carrier.roster, program->cores);
    g_auto(GStrv) environment = common_environment(all, program);
    return is_script || program->debugger ? spawn_each(all, program, path, &environment, error)
                                          : spawn_template(all, program, path, &environment, error);
}
