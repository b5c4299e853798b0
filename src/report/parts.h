/* The parts that a rank's time is split into. */
#ifndef RMASIM_REPORT_PARTS_H
#define RMASIM_REPORT_PARTS_H

#include "engine/observer.h"

/* The wait with cause `c` is PART_WAITS + c. */
enum { PART_COMPUTATION, PART_SOFTWARE, PART_TRANSFER, PART_WAITS, PART_COUNT = PART_WAITS + WAIT_COUNT };

/* In picoseconds. Sums over many ranks outgrow simtime_t. */
typedef struct {
    double of[PART_COUNT];
} parts_t;

/* As in the JSON. */
const char *part_name(int part);

/* The sum from `first` on: 0 for all time, PART_SOFTWARE for the time in MPI, PART_WAITS for the waiting. */
double parts_sum(const parts_t *parts, int first);

void parts_add(parts_t *sum, const parts_t *parts);

static inline void parts_add_record(parts_t *sum, const record_t *record)
{
    sum->of[PART_COMPUTATION] += (double)(record->computed + (record->outside ? record->ended - record->began : 0));
    if (record->outside)
        return;
    sum->of[PART_SOFTWARE] += (double)record->software;
    sum->of[PART_TRANSFER] += (double)record->transfer;
    for (int cause = 0; record->waited && cause < WAIT_COUNT; cause++)
        sum->of[PART_WAITS + cause] += (double)record->waits[cause];
}

/* The cause of the command's longest wait. */
static inline wait_t parts_main_wait(const record_t *record)
{
    wait_t longest = 0;
    for (wait_t cause = 0; record->waited && cause < WAIT_COUNT; cause++)
        if (record->waits[cause] > record->waits[longest])
            longest = cause;
    return longest;
}

/* The rank that held the lock that the command waited for, or NO_RANK. */
static inline int record_holder(const record_t *record)
{
    return record->waits[WAIT_LOCK] ? record->holder : NO_RANK;
}

static inline double parts_seconds(double picoseconds)
{
    return picoseconds / (double)SIMTIME_SECOND;
}

#endif
