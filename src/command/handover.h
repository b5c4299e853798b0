/* How the engine and a rank that is a process hand the turn to each other. They share one sparse file:
 *
 *   launch_t, roster_t | a doorbell_t for each rank | a process_memory_t for each rank | windows and the like */
#ifndef RMASIM_COMMAND_HANDOVER_H
#define RMASIM_COMMAND_HANDOVER_H

#include "command/channel.h"

#include <errno.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* The path of the shared file, and the rank, under the name that MPICH's launcher gives it. */
#define CHANNEL_VARIABLE "RMASIM_CHANNEL"
#define RANK_VARIABLE "PMI_RANK"
/* In place of a rank: this process forks all the ranks, and exits. */
#define RANK_OF_TEMPLATE "all"

typedef struct {
    int32_t ranks;
    int32_t engine_pid;
    int32_t gate;      /* a pipe that the template inherits. It ends when the engine has adopted the ranks */
    bool sets_threads; /* OMP_NUM_THREADS follows each location's cores */
    int64_t doorbells_offset, processes_offset;
} launch_t;

enum { ROSTER_OFFSET = 64, PROCESS_STRIDE = 256 << 10 };

typedef enum { TURN_STOPPED, TURN_WAKING, TURN_RUNNING } turn_t;

/* While the engine works, one stopped rank may stand by, awake, so that the next turn need not wait for a process
 * switch. If that turn is another's, it wakes that one: the engine puts RELAY_TO_RANK plus its number for the offer. */
enum { RELAY_NONE, RELAY_OFFERED, RELAY_TO_RANK };
enum { NO_STANDBY = -1 };

typedef struct {
    _Atomic uint32_t rings; /* a rank sleeps on it */
    _Atomic int32_t relay;
    int32_t forked; /* its pid, from the template */
} doorbell_t;

typedef struct {
    _Atomic uint32_t turn;         /* while it is TURN_WAKING, the rank takes its mail */
    int32_t standby;               /* the rank that is to stand by when this one stops */
    _Atomic uint32_t bell;         /* the engine sleeps on it, as a rank does on its doorbell */
    _Atomic uint8_t engine_sleeps; /* although it has named a standby */
    uint8_t threaded;              /* when it stopped */

    /* Of the process that called MPI_Init, which may be the child of a script. At `proof_address` it has this pid. */
    _Atomic int32_t pid;
    uint64_t proof_address;
    uint64_t single_threaded_address; /* of libc's flag */
} handover_t;

typedef struct {
    handover_t handover;
    channel_t channel;
} process_memory_t;

_Static_assert(sizeof(launch_t) <= ROSTER_OFFSET && sizeof(process_memory_t) <= PROCESS_STRIDE, "the parts overlap");

/* A rank that has just been switched to pays for every page that it touches, so this goes round libc where it can. */
static inline void handover_futex(_Atomic uint32_t *word, long operation, long value, const struct timespec *timeout)
{
#ifdef __x86_64__
    long result = SYS_futex;
    register const struct timespec *fourth __asm__("r10") = timeout;
    __asm__ volatile("syscall"
                     : "+a"(result)
                     : "D"(word), "S"(operation), "d"(value), "r"(fourth)
                     : "rcx", "r11", "memory");
#else
    int saved = errno;
    syscall(SYS_futex, word, operation, value, timeout, NULL, 0);
    errno = saved;
#endif
}

/* Sleeps if the word still has that value. It may return early. */
static inline void handover_wait(_Atomic uint32_t *word, uint32_t value, const struct timespec *timeout)
{
    handover_futex(word, FUTEX_WAIT, value, timeout);
}

/* One turn of a loop that spins. HANDOVER_SPINS of them take some 100 us. */
enum { HANDOVER_SPINS = 5000 };
static inline void handover_pause(void)
{
#ifdef __x86_64__
    __builtin_ia32_pause();
#endif
}

static inline void handover_wake(_Atomic uint32_t *word)
{
    handover_futex(word, FUTEX_WAKE, INT32_MAX, NULL);
}

#endif
