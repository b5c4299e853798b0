/* The memory that the engine shares with rank processes. It is one sparse file:
 *
 *   roster_t, a seat_t for each rank | a doorbell for each rank | a channel_t for each rank | windows and the like
 *
 * A rank appends records to its queue, and stops when it needs an answer or the queue is full. The engine takes the
 * records as simulated time reaches them. When none is left it writes the reply, puts mail in place of the queue, and
 * resumes the rank. The engine checks all that it reads here, and only once. */
#ifndef RMASIM_COMMAND_CHANNEL_H
#define RMASIM_COMMAND_CHANNEL_H

#include "command/command.h"

#include <errno.h>
#include <linux/futex.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* The path of the shared file, and the rank, under the name that MPICH's launcher gives it. */
#define CHANNEL_VARIABLE "RMASIM_CHANNEL"
#define RANK_VARIABLE "PMI_RANK"
/* In place of a rank: this process forks all the ranks, and exits. */
#define RANK_OF_TEMPLATE "all"

typedef struct {
    int32_t host;
    int32_t cores; /* its share of the host's, at least 1 */
    int32_t pid;   /* written by the template */
    bool alone;    /* on its host */
} seat_t;

typedef struct {
    int32_t ranks;
    int32_t engine_pid;
    int32_t gate;          /* a pipe that the template inherits. It ends when the engine has adopted the ranks */
    bool measures;         /* computation is charged, and ranks may run side by side */
    bool sets_threads;     /* OMP_NUM_THREADS follows each seat's cores */
    bool wtime_serves;     /* progress.wtime */
    int64_t eager_limit;   /* message.eager-limit */
    int64_t fold_bytes;    /* allocations from this size on share their pages; 0 for none */
    shared_span_t fold;    /* those pages */
    shared_span_t samples; /* of rmasim.h, for the ranks alone */
    simtime_t poll;        /* progress.poll */
    simtime_t flush;       /* flush.cost */
    int64_t epoch_ns;      /* what libc's clocks read at simulated time 0 */
    int64_t doorbells_offset, channels_offset;
    seat_t seats[];
} roster_t;

/* A list or data that is too large for the queue stays where it is, and the rank stops until the engine has read it.
 * Otherwise the list and then the data follow the record, padded to 8 bytes. */
typedef struct {
    command_t command;
    uint64_t list_address, data_address;
} queue_record_t;

/* Bytes for the rank's memory follow it, padded to 8. At address 0, they are a completion_t. */
typedef struct {
    uint64_t address;
    int64_t bytes;
} mail_t;

typedef enum { TURN_STOPPED, TURN_WAKING, TURN_RUNNING } turn_t;

/* While the engine works, one stopped rank may stand by, awake, so that the next turn need not wait for a process
 * switch. If that turn is another's, it wakes that one: the engine puts RELAY_TO_RANK plus its number for the offer. */
enum { RELAY_NONE, RELAY_OFFERED, RELAY_TO_RANK };
enum { NO_STANDBY = -1 };

typedef struct {
    _Atomic uint32_t rings; /* a rank sleeps on it */
    _Atomic int32_t relay;
} doorbell_t;

enum { CHANNEL_BYTES = 256 << 10, QUEUE_BYTES = CHANNEL_BYTES - 1024, MAIL_BYTES = 64 << 10 };
enum { MAX_INLINE_BYTES = 64 << 10, HOST_NAME_BYTES = 128 };
enum { SAMPLES_BYTES = 64 << 10, FOLD_BYTES = 256 << 20 };
#define NOT_COMPUTING INT64_MIN

typedef struct {
    _Atomic uint32_t turn;         /* while it is TURN_WAKING, the rank takes its mail */
    int32_t standby;               /* the rank that is to stand by when this one stops */
    _Atomic int64_t queued;        /* bytes */
    _Atomic uint32_t bell;         /* the engine sleeps on it, as a rank does on its doorbell */
    _Atomic uint8_t engine_sleeps; /* although it has named a standby */
    uint8_t threaded;              /* when it stopped */

    bool more_mail; /* the rank must stop again at once */
    int32_t mail_bytes;
    reply_t reply;

    /* What its process's CPU clock would have read, in ns, when the computation that it has not yet queued began; or
     * NOT_COMPUTING. So the engine can move on while a rank computes. */
    _Atomic int64_t computing_since;
    uint64_t single_threaded_address; /* of libc's flag */

    /* Of the process that called MPI_Init, which may be the child of a script. At `proof_address` it has this pid. */
    _Atomic int32_t pid;
    uint64_t proof_address;
    uint8_t has_open_mpi;
    uint8_t has_skipped, has_folded; /* a marked statement; an allocation */
    uint8_t has_cold_sample;         /* which paid for pages that a skipped statement may have been meant to touch */

    double slowness; /* of its host, against the core that measures */
    char host_name[HOST_NAME_BYTES];

    _Alignas(64) union {
        char queue[QUEUE_BYTES];
        char mail[MAIL_BYTES];
    };
} channel_t;

_Static_assert(sizeof(channel_t) <= CHANNEL_BYTES, "channels lie CHANNEL_BYTES apart");

static inline int64_t channel_padded(int64_t bytes)
{
    return (bytes + 7) & ~INT64_C(7);
}

/* A rank that has just been switched to pays for every page that it touches, so this goes round libc where it can. */
static inline void channel_futex(_Atomic uint32_t *word, long operation, long value, const struct timespec *timeout)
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
static inline void channel_wait(_Atomic uint32_t *word, uint32_t value, const struct timespec *timeout)
{
    channel_futex(word, FUTEX_WAIT, value, timeout);
}

/* One turn of a loop that spins. CHANNEL_SPINS of them take some 100 us. */
enum { CHANNEL_SPINS = 5000 };
static inline void channel_pause(void)
{
#ifdef __x86_64__
    __builtin_ia32_pause();
#endif
}

static inline void channel_wake(_Atomic uint32_t *word)
{
    channel_futex(word, FUTEX_WAKE, INT32_MAX, NULL);
}

#endif
