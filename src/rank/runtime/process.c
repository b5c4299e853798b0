/* The library is initialized before all others, libc included. So the template forks when no code of the program has
 * run, and the ranks share nothing but the work of loading it. */
#include "rank/runtime/process.h"

#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#ifdef __SANITIZE_ADDRESS__
/* What a program leaves allocated is its own affair. */
__attribute__((visibility("default"))) const char *sanitizer_options(void) __asm__("__asan_default_options");
const char *sanitizer_options(void)
{
    return "detect_leaks=0:handle_segv=0";
}
#endif

process_t process;
static char shared_path[64];

void *process_map(void *address, shared_span_t span, bool writable)
{
    /* No descriptor is kept, since programs close those that they do not know. */
    int file = open(shared_path, O_RDWR | O_CLOEXEC);
    if (file < 0)
        return NULL;
    address = mmap(address, span.bytes, PROT_READ | (writable ? PROT_WRITE : 0), MAP_SHARED | (address ? MAP_FIXED : 0),
                   file, span.offset);
    close(file);
    return address == MAP_FAILED ? NULL : address;
}

static int is_open_mpi(struct dl_phdr_info *object, size_t size, void *unused)
{
    (void)size, (void)unused;
    return strstr(object->dlpi_name, "/libopen-pal") != NULL;
}

bool process_has_open_mpi(void)
{
    return dl_iterate_phdr(is_open_mpi, NULL);
}

static bool needs_mpi(const struct link_map *object)
{
    const char *strings = NULL;
    for (const ElfW(Dyn) *entry = object->l_ld; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_STRTAB)
            strings = (const char *)entry->d_un.d_ptr;
    for (const ElfW(Dyn) *entry = object->l_ld; strings && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_NEEDED && strncmp(strings + entry->d_un.d_val, "libmpi", strlen("libmpi")) == 0)
            return true;
    return false;
}

static bool program_links_mpi(void)
{
    for (const struct link_map *object = _r_debug.r_map; object; object = object->l_next)
        if (!strstr(object->l_name, "/libmpi") && needs_mpi(object))
            return true;
    return false;
}

static char **find_variable(char **environment, const char *name)
{
    size_t length = strlen(name);
    for (; *environment; environment++)
        if (strncmp(*environment, name, length) == 0 && (*environment)[length] == '=')
            return environment;
    return NULL;
}

static void die_with_parent(void)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
}

static void detach_child(void)
{
    die_with_parent();
    process = (process_t){0};
}

/* Returns in each rank. The template exits with 0, or with the errno of a failed fork. */
static int fork_ranks(int file)
{
    const roster_t *roster = process.roster;
    for (int rank = 0; rank < roster->ranks; rank++) {
        int32_t pid = _Fork();
        if (pid == 0)
            return rank;
        if (pid < 0 || pwrite(file, &pid, sizeof pid, (off_t)offsetof(roster_t, seats[rank].pid)) < 0)
            _exit(errno);
    }
    _exit(0);
}

static void become_rank(int rank, char **environment)
{
    static char rank_entry[32], threads_entry[32];
    const roster_t *roster = process.roster;
    char byte;
    while (read(roster->gate, &byte, 1) < 0 && errno == EINTR)
        ;
    close(roster->gate);
    die_with_parent();
    if (getppid() != roster->engine_pid)
        _exit(EXIT_FAILURE);

    snprintf(rank_entry, sizeof rank_entry, RANK_VARIABLE "=%d", rank);
    *find_variable(environment, RANK_VARIABLE) = rank_entry;
    if (roster->sets_threads) {
        snprintf(threads_entry, sizeof threads_entry, "OMP_NUM_THREADS=%d", roster->seats[rank].cores);
        *find_variable(environment, "OMP_NUM_THREADS") = threads_entry;
    }
    if (rank > 0) {
        close(STDIN_FILENO);
        open("/dev/null", O_RDONLY);
    }
}

__attribute__((constructor)) static void attach(int argc, char **argv, char **environment)
{
    (void)argc, (void)argv;
    char **path = find_variable(environment, CHANNEL_VARIABLE), **rank = find_variable(environment, RANK_VARIABLE);
    if (!path || !rank)
        return;
    die_with_parent();
    snprintf(shared_path, sizeof shared_path, "%s", strchr(*path, '=') + 1);
    roster_t head;
    int file = open(shared_path, O_RDWR | O_CLOEXEC);
    if (file < 0 || pread(file, &head, sizeof head, 0) != sizeof head)
        _exit(EXIT_FAILURE); /* the engine is gone */
    process.roster = process_map(NULL, (shared_span_t){0, head.doorbells_offset}, false);
    process.doorbells =
        process_map(NULL, (shared_span_t){head.doorbells_offset, head.channels_offset - head.doorbells_offset}, true);
    if (!process.roster || !process.doorbells)
        _exit(errno);
    process.ranks = head.ranks;
    process.measures = head.measures;
    process.links_mpi = program_links_mpi();
    pthread_atfork(NULL, NULL, detach_child);
    /* As on a terminal, so that ranks' lines neither mix nor wait for the end. */
    if (process.links_mpi)
        setvbuf(stdout, NULL, _IOLBF, 0);

    const char *number = strchr(*rank, '=') + 1;
    bool is_template = strcmp(number, RANK_OF_TEMPLATE) == 0;
    process.rank = 0;
    for (const char *digit = number; *digit >= '0' && *digit <= '9' && process.rank < head.ranks; digit++)
        process.rank = 10 * process.rank + (*digit - '0');
    if (is_template)
        process.rank = fork_ranks(file);
    close(file);
    if (is_template)
        become_rank(process.rank, environment);

    shared_span_t span = {head.channels_offset + (int64_t)process.rank * CHANNEL_BYTES, CHANNEL_BYTES};
    process.channel = process.rank < head.ranks ? process_map(NULL, span, true) : NULL;
    if (!process.channel)
        _exit(EXIT_FAILURE);
    /* A child of the rank has no turns. */
    if (!process.channel->pid)
        process_await_turn();
}
