#include "carrier/limits.h"

#include "command/handover.h"

#include <inttypes.h>
#include <sys/resource.h>
#include <sys/sysinfo.h>

/* The least that a rank takes: its page tables, stack, heap and channel, and the kernel's records of it. */
enum { RANK_BYTES = 200 << 10, SPARE_PROCESSES = 16, OPEN_FILES = 16, MAPPINGS = 2048 };

/* Likewise for a fiber. */
enum { FIBER_BYTES = 16 << 10 };

typedef struct {
    const char *what;
    int64_t needed, allowed;
    const char *name, *remedy;
} limit_t;

/* INT64_MAX if the file is not there, or says "max". */
static int64_t read_limit(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL), *text = NULL;
    gint64 value;
    return g_file_get_contents(path, &text, NULL, NULL) &&
                   g_ascii_string_to_signed(g_strstrip(text), 10, 0, INT64_MAX, &value, NULL)
               ? value
               : INT64_MAX;
}

/* The tightest of this process's control group and those above it. */
static int64_t control_group_limit(const char *name)
{
    g_autofree char *text = NULL;
    char *line = g_file_get_contents("/proc/self/cgroup", &text, NULL, NULL) ? strstr(text, "0::/") : NULL;
    if (!line)
        return INT64_MAX;
    line[strcspn(line, "\n")] = '\0';
    g_autofree char *folder = g_strconcat("/sys/fs/cgroup", line + strlen("0::"), NULL);
    int64_t least = INT64_MAX;
    for (; g_str_has_prefix(folder, "/sys/fs/cgroup"); *strrchr(folder, '/') = '\0')
        least = MIN(least, read_limit(folder, name));
    return least;
}

static int64_t raise_limit(int resource, int64_t needed)
{
    struct rlimit limit;
    getrlimit(resource, &limit);
    if (limit.rlim_cur < (rlim_t)needed) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(resource, &limit);
    }
    return (int64_t)MIN(limit.rlim_cur, INT64_MAX);
}

int64_t limits_max_mappings(void)
{
    return read_limit("/proc/sys/vm", "max_map_count");
}

int64_t limits_max_open_files(void)
{
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    return (int64_t)MIN(limit.rlim_max, INT64_MAX);
}

int64_t limits_memory_bytes(void)
{
    struct sysinfo machine;
    sysinfo(&machine);
    return (int64_t)((machine.totalram + machine.totalswap) * machine.mem_unit);
}

static bool check(int ranks, const limit_t *limits, size_t count, GError **error)
{
    for (size_t i = 0; i < count; i++)
        if (limits[i].needed > limits[i].allowed)
            return refuse(error, "%d ranks need %" PRId64 " %s, but %s allows %" PRId64 ": %s, or replay a trace",
                          ranks, limits[i].needed, limits[i].what, limits[i].name, limits[i].allowed, limits[i].remedy);
    return true;
}

bool limits_check_processes(int ranks, GError **error)
{
    struct sysinfo machine;
    sysinfo(&machine);
    int64_t processes = (int64_t)ranks + SPARE_PROCESSES, on_machine = processes + machine.procs;
    int64_t memory = (int64_t)ranks * RANK_BYTES, channels = ((int64_t)ranks + 1) * PROCESS_STRIDE;
    const limit_t limits[] = {
        {"processes", processes, getuid() == 0 ? INT64_MAX : raise_limit(RLIMIT_NPROC, on_machine), "ulimit -u",
         "raise nproc in /etc/security/limits.conf"},
        {"processes", processes, control_group_limit("pids.max"), "the control group's pids.max",
         "raise systemd's TasksMax or the container's --pids-limit"},
        {"processes", on_machine, read_limit("/proc/sys/kernel", "pid_max"), "kernel.pid_max", "raise it with sysctl"},
        {"processes", on_machine, read_limit("/proc/sys/kernel", "threads-max"), "kernel.threads-max",
         "raise it with sysctl"},
        {"open files", OPEN_FILES, raise_limit(RLIMIT_NOFILE, OPEN_FILES), "ulimit -n",
         "raise nofile in /etc/security/limits.conf"},
        {"mappings", MAPPINGS, limits_max_mappings(), "vm.max_map_count", "raise it with sysctl"},
        {"bytes of address space", channels, raise_limit(RLIMIT_AS, channels), "ulimit -v",
         "start from a shell without it"},
        {"bytes of a sparse file", channels, raise_limit(RLIMIT_FSIZE, INT64_MAX), "ulimit -f",
         "start from a shell without it"},
        {"bytes of memory", memory, control_group_limit("memory.max"), "the control group's memory.max",
         "raise systemd's MemoryMax or the container's --memory"},
        {"bytes of memory", memory, limits_memory_bytes(), "this machine", "add swap"},
    };
    return check(ranks, limits, G_N_ELEMENTS(limits), error);
}

bool limits_check_fibers(int ranks, int64_t variable_bytes, GError **error)
{
    int64_t memory;
    if (__builtin_mul_overflow(FIBER_BYTES + variable_bytes, ranks, &memory))
        memory = INT64_MAX;
    const limit_t limits[] = {
        {"open files", OPEN_FILES, raise_limit(RLIMIT_NOFILE, INT64_MAX), "ulimit -n",
         "raise nofile in /etc/security/limits.conf"},
        {"bytes of a sparse file", (int64_t)2 * FOLD_BYTES, raise_limit(RLIMIT_FSIZE, INT64_MAX), "ulimit -f",
         "start from a shell without it"},
        {"bytes of memory", memory, control_group_limit("memory.max"), "the control group's memory.max",
         "raise systemd's MemoryMax or the container's --memory"},
        {"bytes of memory", memory, limits_memory_bytes(), "this machine", "add swap"},
    };
    return check(ranks, limits, G_N_ELEMENTS(limits), error);
}
