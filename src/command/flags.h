/* Every bit of command_t.flags. The list numbers them, so no two can collide. commands.def says which kinds carry
 * which. */
#ifndef RMASIM_COMMAND_FLAGS_H
#define RMASIM_COMMAND_FLAGS_H

/* clang-format off */
#define COMMAND_FLAGS(X) \
    X(FLAG_AWAITED)           /* the rank is stopped until the reply; without it, it has run ahead */ \
    X(FLAG_CONTINUED)         /* not the first command of its MPI call */ \
    X(FLAG_SYNCHRONOUS)       /* MPI_Ssend */ \
    X(FLAG_BUFFERED)          /* complete at once, whatever its size */ \
    X(FLAG_IMMEDIATE)         /* answers at once, found or not */ \
    X(FLAG_MATCHED)           /* a probe sets the message aside, and gives its number in reply.message; a receive */ \
                              /* takes the one whose number is in `message`, and ignores object, peer and tag */ \
    X(FLAG_ANY)               /* until one is complete; a WAIT for those that the call returns follows */ \
    X(FLAG_OPEN_ENDED)        /* polls that last until the source ends them: see engine/polling.h */ \
    X(FLAG_OUTSIDE_MPI)       /* the time counts as computation, and the rank serves no messages meanwhile */ \
    X(FLAG_NO_PROGRESS)       /* inside MPI, but the rank serves no messages meanwhile */ \
    X(FLAG_READS_CLOCK)       /* the poll gives the program the time */ \
    X(FLAG_BY_HOST)           /* ranks of one color split further, by host */ \
    X(FLAG_EXCLUSIVE)         /* MPI_LOCK_EXCLUSIVE */ \
    X(FLAG_LOCAL)             /* completes operations at the origin only */ \
    X(ASSERT_NOCHECK)         /* MPI_MODE_NOCHECK, and so on */ \
    X(ASSERT_NOSTORE) \
    X(ASSERT_NOPUT) \
    X(ASSERT_NOPRECEDE) \
    X(ASSERT_NOSUCCEED) \
    X(HINT_NONCONTIGUOUS)     /* alloc_shared_noncontig */ \
    X(HINT_SAME_OP)           /* accumulate_ops=same_op */ \
    X(HINT_SINGLE_INTRINSIC)  /* acc_single_intrinsic */ \
    X(HINT_NO_SHM_ACCUMULATE) /* disable_shm_accumulate */ \
    X(FLAG_STATED)            /* the program has stated its `compute`, which is charged even if no other is */ \
    X(FLAG_LEASED)            /* polls that a live rank has made without stopping; the source names their call */ \
    X(FLAG_WILDCARD)          /* in a trace: the program took any source, and `peer` is the one that it got */ \
    X(FLAG_UNCHANGED)         /* set by the engine: a get finds what the rank's last one from there found */ \
    X(FLAG_CANCELLED)         /* in the OTF2 export: the request was cancelled */
/* clang-format on */

#define FLAG_NUMBER(name) BIT_OF_##name,
enum { COMMAND_FLAGS(FLAG_NUMBER) COMMAND_FLAG_COUNT };
_Static_assert(COMMAND_FLAG_COUNT < 32, "a flag is an int");

#define FLAG_CONSTANT(name) name = 1 << BIT_OF_##name,
enum { COMMAND_FLAGS(FLAG_CONSTANT) };

enum { ALL_HINTS = HINT_NONCONTIGUOUS | HINT_SAME_OP | HINT_SINGLE_INTRINSIC | HINT_NO_SHM_ACCUMULATE };

/* A poll that serves no messages is deaf. */
enum { FLAGS_OF_DEAF_POLL = FLAG_OUTSIDE_MPI | FLAG_NO_PROGRESS };

#endif
