/* MPI_THREAD_MULTIPLE. One lock guards the library, and the threads take their turns in it in the order of simulated
 * time.
 *
 * A thread that calls MPI waits until its siblings have settled: each is in a call too, sleeps on another, or has gone
 * on for so long that this counts as computation. If all others sleep, the call is made as with one thread. Otherwise
 * the rank is `concurrent`: its commands name their threads (engine/threads.h), and so does their computation. A thread
 * whose command is parked gives up its turn. */
#ifndef RMASIM_RANK_RUNTIME_THREADS_H
#define RMASIM_RANK_RUNTIME_THREADS_H

#include "command/command.h"

#include <stdatomic.h>

/* Whether the rank's threads have been seen to spin on each other, unmeasured. */
extern atomic_bool threads_spin;

/* The others need this first. */
void threads_open(void);

/* Before the last command. Sleeping threads wake, and all calls are made as with one thread. */
void threads_close(void);

/* They nest. */
void threads_lock(void);
void threads_unlock(void);
int threads_unlock_all(void); /* returns how many locks this thread held */

/* Locks, and returns when it is this thread's turn, with the computation that its next command must still carry. */
simtime_t threads_enter(unsigned call, void *return_address);
void threads_leave(void);

/* Whether this thread has had a turn, or has been let in to have one. */
bool threads_know_caller(void);
void threads_admit_caller(void);

bool threads_are_concurrent(void);

/* While they are, it stands for queue_send. It returns when the command is done, with the reply in the queue. */
void threads_send(command_t *command, const int64_t *list, const void *data);

#endif
