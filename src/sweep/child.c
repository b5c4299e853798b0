#include "sweep/child.h"

#include "sweep/inputs.h"

#include <errno.h>
#include <fcntl.h>
#include <glib-unix.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>

struct sweep_child {
    pid_t pid;
    int listener;
    guint listening; /* its source in the main loop, or 0 */
    const char *own_files;
    json_t *inputs;
    sweep_child_ended_t ended;
    void *context;
};

enum { NO_ARGUMENT = -1 };

/* Which argument is which. A call that takes a folder has it first, and the path second. */
typedef struct {
    int number, path, flags;
} watched_call_t;

static const watched_call_t watched_calls[] = {
    {SYS_openat, 1, 2},
    {SYS_openat2, 1, NO_ARGUMENT},
    {SYS_execve, 0, NO_ARGUMENT},
    {SYS_faccessat, 1, NO_ARGUMENT},
    {SYS_faccessat2, 1, NO_ARGUMENT},
#ifdef SYS_open
    {SYS_open, 0, 1},
    {SYS_access, 0, NO_ARGUMENT},
#endif
};
enum { WATCHED_CALLS = G_N_ELEMENTS(watched_calls) };

/* Returns the listener, or -1. */
static int start_watch(void)
{
    struct sock_filter filter[WATCHED_CALLS + 3] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        [WATCHED_CALLS + 1] = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
        [WATCHED_CALLS + 2] = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF)};
    for (int i = 0; i < WATCHED_CALLS; i++)
        filter[i + 1] =
            (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, watched_calls[i].number, WATCHED_CALLS - i, 0);
    struct sock_fprog program = {G_N_ELEMENTS(filter), filter};
    /* SPEC_ALLOW keeps the program's speed. TSYNC_ESRCH fails on the kernels that cannot let a paused call go on. */
    unsigned flags =
        SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_SPEC_ALLOW | SECCOMP_FILTER_FLAG_TSYNC_ESRCH;
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    return (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &program);
}

/* Sends a descriptor, or receives one if given -1. Returns it, or -1. */
static int pass_descriptor(int socket, int descriptor)
{
    union {
        struct cmsghdr header;
        char bytes[CMSG_SPACE(sizeof(int))];
    } control = {.bytes = {0}};
    control.header =
        (struct cmsghdr){.cmsg_len = CMSG_LEN(sizeof(int)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    char byte = 0;
    struct iovec data = {&byte, 1};
    struct msghdr message = {
        .msg_iov = &data, .msg_iovlen = 1, .msg_control = &control, .msg_controllen = sizeof control};
    memcpy(CMSG_DATA(&control.header), &descriptor, sizeof descriptor);
    if ((descriptor >= 0 ? sendmsg(socket, &message, 0) : recvmsg(socket, &message, MSG_CMSG_CLOEXEC)) != 1)
        return -1;
    memcpy(&descriptor, CMSG_DATA(&control.header), sizeof descriptor);
    return descriptor;
}

G_GNUC_NORETURN static void become_child(char **argv, pid_t parent, int log, int socket)
{
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent)
        _exit(STATUS_REFUSED);
    (void)signal(SIGINT, SIG_DFL);
    (void)signal(SIGTERM, SIG_DFL);
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    dup2(log, STDOUT_FILENO);
    dup2(log, STDERR_FILENO);
    int listener = start_watch();
    if (listener < 0 || pass_descriptor(socket, listener) >= 0)
        execv(argv[0], argv);
    _exit(STATUS_REFUSED);
}

/* Returns NULL with errno set if the path cannot be seen. */
static char *read_path(const struct seccomp_notif *paused, const watched_call_t *call)
{
    /* The read stops at the first piece that is not mapped, and the string may end before it. */
    char path[PATH_MAX + 1] = {0}, *address = (char *)(uintptr_t)paused->data.args[call->path];
    size_t first = PATH_MAX - (uintptr_t)address % PATH_MAX;
    struct iovec here = {path, PATH_MAX}, there[] = {{address, first}, {address + first, PATH_MAX - first}};
    if (process_vm_readv((pid_t)paused->pid, &here, 1, there, G_N_ELEMENTS(there), 0) < 0)
        return NULL;
    if (g_path_is_absolute(path))
        return g_strdup(path);
    int at = call->path == 0 ? AT_FDCWD : (int)paused->data.args[0];
    g_autofree char *link = at == AT_FDCWD ? g_strdup_printf("/proc/%u/cwd", paused->pid)
                                           : g_strdup_printf("/proc/%u/fd/%d", paused->pid, at);
    g_autofree char *folder = g_file_read_link(link, NULL);
    return folder ? g_build_filename(folder, path, NULL) : NULL;
}

static void note_call(sweep_child_t *child, const struct seccomp_notif *paused)
{
    const watched_call_t *call = watched_calls;
    while (call->number != paused->data.nr)
        call++;
    g_autofree char *path = read_path(paused, call);
    if (!path && (errno == EPERM || errno == EACCES))
        g_clear_pointer(&child->inputs, json_decref);
    if (!path || g_str_has_prefix(path, child->own_files))
        return;
    int flags = call->flags == NO_ARGUMENT ? O_RDONLY : (int)paused->data.args[call->flags];
    bool output =
        (flags & O_ACCMODE) == O_WRONLY || (flags & O_TRUNC) || ((flags & O_CREAT) && access(path, F_OK) != 0);
    sweep_inputs_note(child->inputs, path, output);
}

static gboolean on_call(int listener, GIOCondition condition, void *context)
{
    sweep_child_t *child = context;
    if (!(condition & G_IO_IN)) {
        child->listening = 0;
        return G_SOURCE_REMOVE;
    }
    struct seccomp_notif paused = {0};
    if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &paused) != 0)
        return G_SOURCE_CONTINUE; /* the caller has died */
    if (child->inputs)
        note_call(child, &paused);
    struct seccomp_notif_resp answer = {.id = paused.id, .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE};
    (void)TEMP_FAILURE_RETRY(ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &answer));
    return G_SOURCE_CONTINUE;
}

static void on_end(GPid pid G_GNUC_UNUSED, int status, void *context)
{
    sweep_child_t *child = context;
    g_clear_handle_id(&child->listening, g_source_remove);
    if (child->listener >= 0)
        close(child->listener);
    sweep_inputs_finish(child->inputs);
    child->ended(WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), child->inputs, child->context);
    json_decref(child->inputs);
    g_free(child);
}

sweep_child_t *sweep_child_start(char **argv, const char *log, const char *own_files, sweep_child_ended_t ended,
                                 void *context, GError **error)
{
    int output = open(log, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, DEFFILEMODE), sockets[2] = {-1, -1};
    pid_t parent = getpid();
    pid_t pid = output >= 0 && socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) == 0 ? fork() : -1;
    if (pid == 0)
        become_child(argv, parent, output, sockets[1]);
    if (pid < 0)
        (void)refuse(error, "cannot start the run that logs to %s: %s", log, g_strerror(errno));
    close(output);
    close(sockets[1]);
    int listener = pid > 0 ? pass_descriptor(sockets[0], -1) : -1;
    close(sockets[0]);
    if (pid < 0)
        return NULL;

    sweep_child_t *child = g_new(sweep_child_t, 1);
    *child =
        (sweep_child_t){.pid = pid, .listener = listener, .own_files = own_files, .ended = ended, .context = context};
    if (listener >= 0) {
        child->inputs = json_object();
        child->listening = g_unix_fd_add(listener, G_IO_IN | G_IO_HUP, on_call, child);
    }
    g_child_watch_add(pid, on_end, child);
    return child;
}

void sweep_child_signal(const sweep_child_t *child, int signal_number)
{
    kill(child->pid, signal_number);
}
