/* What rmasim.h calls. The ranks keep the samples in a table that they share, and of which the engine knows nothing. A
 * sample is taken as if inside an MPI call, so no other rank is resumed meanwhile. */
#include "command/handover.h"
#include "rank/runtime/carrier.h"
#include "rank/runtime/fold.h"
#include "rank/runtime/replacement.h"
#include "rank/runtime/state.h"

#include <stdlib.h>
#include <sys/resource.h>

REPLACEMENT void rmasim_charge_v1(double seconds);
REPLACEMENT int rmasim_sample_v1(const char *file, int line, int times, double work, int has_run);

typedef struct sample {
    _Atomic uint64_t key; /* of its file and line; 0 if the slot is free */
    _Atomic uint32_t begun, ended;
    _Atomic double nanoseconds; /* their sum, each for a unit of work */
} sample_t;

enum { SLOTS = SAMPLES_BYTES / sizeof(sample_t) };

/* A page fault takes a microsecond or so. At this rate they are a few per cent of a sample. */
enum { NS_PER_HARMLESS_FAULT = 20000, HARMLESS_FAULTS = 64 };

static long page_faults(void)
{
    struct rusage usage;
    return getrusage(RUSAGE_SELF, &usage) == 0 ? usage.ru_minflt : 0;
}

void rmasim_charge_v1(double seconds)
{
    if (!(seconds > 0))
        return;
    if (!runtime_enter_to_pass_time(__builtin_return_address(0))) {
        if (runtime_is_open() && !runtime_is_inside())
            runtime->sampling.has_missed_thread = true;
        return;
    }
    command_t command = runtime_command(COMMAND_COMPUTE);
    /* What was measured may have stores in it, which come before the stated time. */
    if (runtime->current.unqueued > POLL_LOOP_GAP)
        runtime_post(&command, NULL, NULL);
    command.flags = FLAG_STATED;
    runtime->current.unqueued = simtime_from_seconds(seconds);
    runtime_ask(&command, NULL, NULL);
    runtime_leave();
}

static sample_t *find_sample(const char *file, int line)
{
    if (!runtime->sampling.table && !(runtime->sampling.table = carrier_map(NULL, runtime->roster->samples, true)))
        runtime_abort(EXIT_FAILURE, "cannot map the table of samples");
    const uint64_t fnv_prime = 1099511628211;
    uint64_t key = line;
    while (*file)
        key = (key * fnv_prime) ^ (unsigned char)*file++;
    key = key * fnv_prime | UINT64_C(1) << 63;
    for (size_t i = 0; i < SLOTS; i++) {
        sample_t *sample = &runtime->sampling.table[(key + i) % SLOTS];
        uint64_t found = 0;
        if (atomic_compare_exchange_strong(&sample->key, &found, key) || found == key)
            return sample;
    }
    runtime_abort(EXIT_FAILURE, "the program has too many statements under RMASIM_SAMPLE");
}

static bool take_ticket(sample_t *sample, int times)
{
    uint32_t begun = sample->begun;
    while ((begun == 0 || (int64_t)begun < times) && !atomic_compare_exchange_weak(&sample->begun, &begun, begun + 1))
        ;
    return begun == 0 || (int64_t)begun < times;
}

static void charge(double nanoseconds)
{
    if (runtime->measures)
        runtime->current.unqueued += simtime_from_seconds(nanoseconds * 1e-9);
    runtime_leave();
}

static void end_sample(double work)
{
    double nanoseconds = (double)stopwatch_between(runtime->sampling.began, stopwatch_mark());
    if (runtime->channel->has_skipped && (double)(page_faults() - runtime->sampling.faults_before) >
                                             HARMLESS_FAULTS + nanoseconds / NS_PER_HARMLESS_FAULT)
        runtime->channel->has_cold_sample = true;
    double sum = runtime->sampling.measuring->nanoseconds;
    while (!atomic_compare_exchange_weak(&runtime->sampling.measuring->nanoseconds, &sum, sum + nanoseconds / work))
        ;
    runtime->sampling.measuring->ended++;
    handover_wake(&runtime->sampling.measuring->ended);
    runtime->sampling.measuring = NULL;
    runtime->current.is_sample = false;
    carrier_set_pausable(true);
    charge(nanoseconds);
}

int rmasim_sample_v1(const char *file, int line, int times, double work, int has_run)
{
    if (runtime->current.is_sample && runtime_is_inside()) {
        runtime->sampling.nested += has_run ? -1 : 1;
        if (runtime->sampling.nested >= 0)
            return !has_run;
        runtime->sampling.nested = 0;
        end_sample(work);
        return false;
    }
    if (has_run || !(work > 0) || !runtime_enter_from_libc(NULL))
        return !has_run;

    sample_t *sample = find_sample(file, line);
    if (take_ticket(sample, times)) {
        /* What it has skipped would have touched its pages. */
        if (runtime->channel->has_skipped)
            fold_touch_all();
        runtime->sampling.measuring = sample;
        runtime->current.is_sample = true;
        carrier_set_pausable(false);
        runtime->sampling.faults_before = page_faults();
        runtime->sampling.began = stopwatch_mark();
        return true;
    }
    for (uint32_t ended; (ended = sample->ended) < sample->begun;)
        handover_wait(&sample->ended, ended, NULL);
    runtime->channel->has_skipped = true;
    charge(work * sample->nanoseconds / sample->ended);
    return false;
}
