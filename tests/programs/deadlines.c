/* Waits with a time limit. Usage: deadlines NAME. It prints a line for each fault, and last the microseconds that NAME
 * took. A busy machine makes a wait longer, so real time is only ever checked from below. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <mpi.h>
#include <mqueue.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/sem.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/timeb.h>
#include <sys/timerfd.h>
#include <sys/times.h>
#include <threads.h>
#include <unistd.h>

#define MS INT64_C(1000000)
#define SECOND (1000 * MS)
#define EXPECT(condition) expect(condition, #condition)

enum { LIMIT_MS = 20 };
static const struct timespec length = {0, (LIMIT_MS * MS)};

static atomic_int faults;
static atomic_bool done;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER, held = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER, monotonic_condition;
static pthread_rwlock_t held_rwlock = PTHREAD_RWLOCK_INITIALIZER;
static mtx_t c11_mutex, c11_held;
static cnd_t c11_condition;
static sem_t empty, ready, go;
static pthread_t holder;
static sigset_t timer_signal;
static struct timespec handed_over;
static int (*real_clock_gettime)(clockid_t, struct timespec *);

static void expect(bool holds, const char *what)
{
    if (!holds) {
        printf("fault: %s\n", what);
        faults++;
    }
}

static int64_t read_with(int (*reader)(clockid_t, struct timespec *), clockid_t clock)
{
    struct timespec time;
    reader(clock, &time);
    return time.tv_sec * SECOND + time.tv_nsec;
}

static int64_t now(clockid_t clock)
{
    return read_with(clock_gettime, clock);
}

static int64_t real_now(void)
{
    return read_with(real_clock_gettime, CLOCK_MONOTONIC);
}

static struct timespec after(clockid_t clock, int64_t ns)
{
    ns += now(clock);
    return (struct timespec){ns / SECOND, ns % SECOND};
}

static pthread_t start(void *(*work)(void *))
{
    pthread_t thread;
    pthread_create(&thread, NULL, work, NULL);
    return thread;
}

static void *hold_locks(void *unused)
{
    pthread_mutex_lock(&held);
    pthread_rwlock_wrlock(&held_rwlock);
    mtx_lock(&c11_held);
    sem_post(&ready);
    for (;;)
        pause();
    return unused;
}

static void set_up(void)
{
    *(void **)&real_clock_gettime = dlsym(dlopen("libc.so.6", RTLD_NOW), "clock_gettime");
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&monotonic_condition, &attributes);
    mtx_init(&c11_mutex, mtx_plain);
    mtx_init(&c11_held, mtx_timed);
    cnd_init(&c11_condition);
    sem_init(&empty, 0, 0);
    sem_init(&ready, 0, 0);
    sem_init(&go, 0, 0);
    sigemptyset(&timer_signal);
    sigaddset(&timer_signal, SIGUSR1);
    pthread_sigmask(SIG_BLOCK, &timer_signal, NULL);
    holder = start(hold_locks);
    sem_wait(&ready);
}

static bool read_timer_file(clockid_t clock, const struct timespec *limit)
{
    int file = timerfd_create(clock, 0);
    uint64_t count = 0;
    bool expired = timerfd_settime(file, TFD_TIMER_ABSTIME, &(struct itimerspec){.it_value = *limit}, NULL) == 0 &&
                   read(file, &count, sizeof count) > 0;
    close(file);
    return expired && count == 1;
}

static timer_t set_timer(clockid_t clock, const struct timespec *limit)
{
    timer_t timer;
    timer_create(clock, &(struct sigevent){.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGUSR1}, &timer);
    EXPECT(timer_settime(timer, TIMER_ABSTIME, &(struct itimerspec){.it_value = *limit}, NULL) == 0);
    return timer;
}

static bool await_timer(clockid_t clock, const struct timespec *limit)
{
    timer_t timer = set_timer(clock, limit);
    return sigwaitinfo(&timer_signal, NULL) == SIGUSR1 && timer_delete(timer) == 0;
}

static bool futex_times_out(int operation, const struct timespec *limit)
{
    int word = 0;
    return syscall(SYS_futex, &word, operation, 0, limit, NULL, FUTEX_BITSET_MATCH_ANY) < 0 && errno == ETIMEDOUT;
}

/* Under measured computation, what runs between making a deadline and waiting shortens the real wait. */
static void expect_whole_wait(const char *name, bool timed_out, clockid_t clock, struct timespec limit, int64_t began)
{
    expect(timed_out && now(clock) >= limit.tv_sec * SECOND + limit.tv_nsec && real_now() - began >= LIMIT_MS * MS / 2,
           name);
}

#define TIMES_OUT(clock, call) \
    (began = real_now(), limit = after(clock, LIMIT_MS * MS), expect_whole_wait(#call, call, clock, limit, began))

/* 30 waits. */
static void *time_out_every_way(void *unused)
{
    const clockid_t real = CLOCK_REALTIME, steady = CLOCK_MONOTONIC;
    struct timespec limit;
    int64_t began;
    pthread_mutex_lock(&mutex);
    TIMES_OUT(real, pthread_cond_timedwait(&condition, &mutex, &limit) == ETIMEDOUT);
    TIMES_OUT(steady, pthread_cond_timedwait(&monotonic_condition, &mutex, &limit) == ETIMEDOUT);
    TIMES_OUT(steady, pthread_cond_clockwait(&condition, &mutex, steady, &limit) == ETIMEDOUT);
    pthread_mutex_unlock(&mutex);
    TIMES_OUT(real, sem_timedwait(&empty, &limit) < 0 && errno == ETIMEDOUT);
    TIMES_OUT(steady, sem_clockwait(&empty, steady, &limit) < 0 && errno == ETIMEDOUT);
    TIMES_OUT(real, pthread_mutex_timedlock(&held, &limit) == ETIMEDOUT);
    TIMES_OUT(steady, pthread_mutex_clocklock(&held, steady, &limit) == ETIMEDOUT);
    TIMES_OUT(real, pthread_rwlock_timedrdlock(&held_rwlock, &limit) == ETIMEDOUT);
    TIMES_OUT(real, pthread_rwlock_timedwrlock(&held_rwlock, &limit) == ETIMEDOUT);
    TIMES_OUT(steady, pthread_rwlock_clockrdlock(&held_rwlock, steady, &limit) == ETIMEDOUT);
    TIMES_OUT(steady, pthread_rwlock_clockwrlock(&held_rwlock, steady, &limit) == ETIMEDOUT);
    TIMES_OUT(real, pthread_timedjoin_np(holder, NULL, &limit) == ETIMEDOUT);
    TIMES_OUT(steady, pthread_clockjoin_np(holder, NULL, steady, &limit) == ETIMEDOUT);
    mtx_lock(&c11_mutex);
    TIMES_OUT(real, cnd_timedwait(&c11_condition, &c11_mutex, &limit) == thrd_timedout);
    mtx_unlock(&c11_mutex);
    TIMES_OUT(real, mtx_timedlock(&c11_held, &limit) == thrd_timedout);
    TIMES_OUT(steady, futex_times_out(FUTEX_WAIT_PRIVATE, &length));
    TIMES_OUT(steady, futex_times_out(FUTEX_WAIT_BITSET_PRIVATE, &limit));
    TIMES_OUT(real, futex_times_out(FUTEX_WAIT_BITSET | FUTEX_CLOCK_REALTIME, &limit));
    TIMES_OUT(real, read_timer_file(real, &limit));
    TIMES_OUT(steady, read_timer_file(steady, &limit));
    TIMES_OUT(real, await_timer(real, &limit));
    TIMES_OUT(steady, await_timer(steady, &limit));
    TIMES_OUT(steady, poll(NULL, 0, LIMIT_MS) == 0);
    TIMES_OUT(steady, ppoll(NULL, 0, &length, NULL) == 0);
    TIMES_OUT(steady, select(0, NULL, NULL, NULL, &(struct timeval){0, LIMIT_MS * 1000L}) == 0);
    TIMES_OUT(steady, pselect(0, NULL, NULL, NULL, &length, NULL) == 0);
    int set = epoll_create1(0);
    TIMES_OUT(steady, epoll_wait(set, &(struct epoll_event){0}, 1, LIMIT_MS) == 0);
    TIMES_OUT(steady, epoll_pwait(set, &(struct epoll_event){0}, 1, LIMIT_MS, NULL) == 0);
    close(set);
    TIMES_OUT(steady, sigtimedwait(&timer_signal, NULL, &length) < 0 && errno == EAGAIN);
    set = semget(IPC_PRIVATE, 1, 0600);
    TIMES_OUT(steady, semtimedop(set, &(struct sembuf){.sem_op = -1}, 1, &length) < 0 && errno == EAGAIN);
    semctl(set, 0, IPC_RMID);
    return unused;
}

static void time_out(void)
{
    time_out_every_way(NULL);
}

static void time_out_in_thread(void)
{
    pthread_join(start(time_out_every_way), NULL);
}

static void use_message_queue(void)
{
    char name[32], byte = 0;
    snprintf(name, sizeof name, "/rmasim-test-%d", getpid());
    mqd_t queue = mq_open(name, O_RDWR | O_CREAT | O_EXCL, 0600, &(struct mq_attr){.mq_maxmsg = 1, .mq_msgsize = 1});
    if (queue < 0) {
        puts("no message queues");
        return;
    }
    mq_unlink(name);
    struct timespec limit;
    int64_t began;
    TIMES_OUT(CLOCK_REALTIME, mq_timedreceive(queue, &byte, 1, NULL, &limit) < 0 && errno == ETIMEDOUT);
    mq_send(queue, &byte, 1, 0);
    TIMES_OUT(CLOCK_REALTIME, mq_timedsend(queue, &byte, 1, 0, &limit) < 0 && errno == ETIMEDOUT);
}

static void burn(int64_t ns)
{
    for (int64_t end = now(CLOCK_THREAD_CPUTIME_ID) + ns; now(CLOCK_THREAD_CPUTIME_ID) < end;)
        ;
}

/* It gets the mutex only when the other thread waits. */
static void *sleep_and_signal(void *unused)
{
    pthread_mutex_lock(&mutex);
    usleep(50000);
    pthread_cond_signal(&condition);
    pthread_mutex_unlock(&mutex);
    return unused;
}

static void *compute_and_signal(void *unused)
{
    pthread_mutex_lock(&mutex);
    burn(50 * MS);
    pthread_cond_signal(&condition);
    pthread_mutex_unlock(&mutex);
    return unused;
}

static void *compute_with_mutex(void *unused)
{
    pthread_mutex_lock(&mutex);
    if (!done) /* on a busy machine, the wait may be over */
        burn(50 * MS);
    pthread_mutex_unlock(&mutex);
    return unused;
}

static void *signal_until_done(void *unused)
{
    while (!done) {
        burn(MS);
        pthread_cond_signal(&condition);
    }
    return unused;
}

static int wait_beside(void *(*work)(void *), struct timespec limit)
{
    pthread_mutex_lock(&mutex);
    pthread_t thread = start(work);
    int error = pthread_cond_timedwait(&condition, &mutex, &limit);
    done = true;
    pthread_mutex_unlock(&mutex);
    pthread_join(thread, NULL);
    return error;
}

static void wake_after_sleep(void)
{
    EXPECT(wait_beside(sleep_and_signal, after(CLOCK_REALTIME, 200 * SECOND)) == 0);
    EXPECT(wait_beside(sleep_and_signal, (struct timespec){INT64_MAX, 0}) == 0);
}

static void wake_after_computation(void)
{
    EXPECT(wait_beside(compute_and_signal, after(CLOCK_REALTIME, 200 * SECOND)) == 0);
}

static void time_out_beside_computation(void)
{
    EXPECT(wait_beside(compute_with_mutex, after(CLOCK_REALTIME, 200 * MS)) == ETIMEDOUT);
}

static void *compute_and_finish(void *unused)
{
    burn(100 * MS);
    done = true;
    return unused;
}

/* Each of the three kinds of wait is made for as long as a thread computes. */
static void poll_beside_computation(void)
{
    for (int kind = 0; kind < 3; kind++) {
        done = false;
        pthread_t thread = start(compute_and_finish);
        for (int found; !done; MPI_Iprobe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE)) {
            struct timespec limit = after(CLOCK_REALTIME, 2 * MS);
            if (kind == 0)
                usleep(2000);
            else if (kind == 1)
                poll(NULL, 0, 2);
            else
                sem_timedwait(&empty, &limit);
        }
        pthread_join(thread, NULL);
    }
}

static void wake_in_vain(void)
{
    struct timespec limit = after(CLOCK_REALTIME, 100 * MS);
    pthread_t thread = start(signal_until_done);
    pthread_mutex_lock(&mutex);
    while (pthread_cond_timedwait(&condition, &mutex, &limit) == 0)
        ;
    pthread_mutex_unlock(&mutex);
    done = true;
    pthread_join(thread, NULL);
}

static void wait_for_handed_deadline(int64_t began)
{
    expect_whole_wait("a deadline from another thread", sem_timedwait(&empty, &handed_over) < 0 && errno == ETIMEDOUT,
                      CLOCK_REALTIME, handed_over, began);
}

static void *get_ahead_and_wait(void *unused)
{
    usleep(3 * LIMIT_MS * 1000);
    sem_post(&ready);
    sem_wait(&go);
    wait_for_handed_deadline(real_now());
    return unused;
}

static void *make_deadline(void *unused)
{
    handed_over = after(CLOCK_REALTIME, LIMIT_MS * MS);
    return unused;
}

static void hand_deadlines_over(void)
{
    pthread_t thread = start(get_ahead_and_wait);
    sem_wait(&ready);
    make_deadline(NULL);
    sem_post(&go);
    pthread_join(thread, NULL);
    int64_t began = real_now();
    pthread_join(start(make_deadline), NULL);
    wait_for_handed_deadline(began);
}

static void poll_until(void)
{
    int turns = 0;
    for (int64_t end = now(CLOCK_MONOTONIC) + 95 * MS; now(CLOCK_MONOTONIC) < end; turns++)
        poll(NULL, 0, 10);
    EXPECT(turns == 10);
}

static void ignore(int signal)
{
    (void)signal;
}

static void poll_under_signals(void)
{
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = ignore, .sa_flags = SA_RESTART}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 5000}, {0, 5000}}, NULL);
    for (int64_t end = now(CLOCK_MONOTONIC) + 100 * MS, left; (left = end - now(CLOCK_MONOTONIC)) > 0;)
        ppoll(NULL, 0, &(struct timespec){0, left}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
}

static void return_at_once(void)
{
    struct timespec past = after(CLOCK_REALTIME, -SECOND), far = after(CLOCK_REALTIME, 1000 * SECOND);
    EXPECT(sem_timedwait(&empty, &past) < 0 && errno == ETIMEDOUT);
    EXPECT(sem_timedwait(&empty, &(struct timespec){0}) < 0 && errno == ETIMEDOUT);
    EXPECT(sem_timedwait(&empty, &(struct timespec){far.tv_sec, SECOND}) < 0 && errno == EINVAL);
    EXPECT(sem_clockwait(&empty, 1234, &far) < 0 && errno == EINVAL);
    EXPECT(pthread_mutex_timedlock(&mutex, &far) == 0);
    EXPECT(poll(&(struct pollfd){STDOUT_FILENO, POLLOUT, 0}, 1, 1000000) == 1);
    EXPECT(timerfd_settime(-1, TFD_TIMER_ABSTIME, &(struct itimerspec){.it_value = far}, NULL) < 0 && errno == EBADF);
    struct timespec cpu = after(CLOCK_PROCESS_CPUTIME_ID, 100 * SECOND);
    struct itimerspec left;
    timer_gettime(set_timer(CLOCK_PROCESS_CPUTIME_ID, &cpu), &left);
    EXPECT(left.it_value.tv_sec > 90 && left.it_value.tv_sec <= 100);
}

static void read_other_clocks(void)
{
    struct tms cpu;
    struct timeb before, later;
    struct timespec raw;
    int (*old_ftime)(struct timeb *); /* its declaration warns */
    *(void **)&old_ftime = dlsym(RTLD_DEFAULT, "ftime");
    clock_t ticks = times(&cpu);
    old_ftime(&before);
    thrd_sleep(&(struct timespec){1000, 0}, NULL);
    old_ftime(&later);
    EXPECT((times(&cpu) - ticks) / sysconf(_SC_CLK_TCK) == 1000);
    EXPECT(later.time - before.time == 1000);
    syscall(SYS_clock_gettime, CLOCK_REALTIME, &raw);
    EXPECT(raw.tv_sec == later.time);
}

static void *compute_briefly(void *argument)
{
    while (read_with(real_clock_gettime, CLOCK_THREAD_CPUTIME_ID) < LIMIT_MS * MS)
        continue;
    return argument;
}

static void sleep_past_computation(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, compute_briefly, NULL);
    sleep(1000);
    pthread_join(thread, NULL);
}

static void *spin_until_done(void *argument)
{
    while (!done)
        continue;
    return argument;
}

static void sleep_often(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, spin_until_done, NULL);
    for (int turn = 0; turn < 1000; turn++)
        usleep(1000);
    done = true;
    pthread_join(thread, NULL);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {{"timeouts", time_out},
                 {"thread", time_out_in_thread},
                 {"queues", use_message_queue},
                 {"sleeper", wake_after_sleep},
                 {"computer", wake_after_computation},
                 {"overlap", time_out_beside_computation},
                 {"in-vain", wake_in_vain},
                 {"handover", hand_deadlines_over},
                 {"poll", poll_until},
                 {"signals", poll_under_signals},
                 {"at-once", return_at_once},
                 {"clocks", read_other_clocks},
                 {"outlast", sleep_past_computation},
                 {"often", sleep_often},
                 {"beside", poll_beside_computation}};
    const char *name = argc > 1 ? argv[1] : "";
    bool outside = strcmp(name, "outside") == 0;
    set_up();
    if (outside) {
        time_out();
        hand_deadlines_over();
    }
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    double began = MPI_Wtime();
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        if (strcmp(cases[i].name, name) == 0)
            cases[i].run();
    double elapsed = MPI_Wtime() - began;
    MPI_Finalize();
    if (outside) {
        time_out();
        hand_deadlines_over();
    }
    printf("%.0f\n", elapsed * 1e6);
    return faults > 0;
}
