/* A trace counts fruitless calls, and a command counts units of progress.poll. They differ for a flush. */
#ifndef RMASIM_TRACE_FORMAT_POLLS_H
#define RMASIM_TRACE_FORMAT_POLLS_H

#include "profile/profile.h"

/* What the first empty flush in a row costs. Each further one costs at least 1. */
static inline int64_t polls_per_flush(const profile_t *profile)
{
    return (profile->flush_cost + profile->progress_poll / 2) / profile->progress_poll;
}

#endif
