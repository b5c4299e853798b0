/* Tells a terminal how far a long run has come. It prints whole lines, ever more rarely, and never redraws one: the
 * program writes to the same terminal, and an interrupted run has no chance to tidy up. */
#ifndef RMASIM_REPORT_PROGRESS_H
#define RMASIM_REPORT_PROGRESS_H

#include "engine/job.h"

#include <stdio.h>

typedef struct {
    observer_t observer;
    FILE *stream;
    double (*clock)(void); /* wall time, in seconds */
    double started, next;
    int64_t operations;
} progress_t;

double progress_wall_clock(void);

/* Returns false, and must not observe, unless the stream is a terminal. */
bool progress_init(progress_t *progress, FILE *stream, double (*clock)(void));

#endif
