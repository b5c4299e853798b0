#include "trace/record/capture.h"

#include "base/output.h"
#include "command/calls.h"
#include "engine/actor.h"
#include "engine/poll_costs.h"
#include "trace/record/recording.h"

typedef struct {
    int32_t early_request, early_source; /* of a receive that completed before its own command was done */
    bool has_early;
    poll_row_t row;
    command_t polls; /* that further ones may join, and that are not yet added; of no polls if there are none */
} watch_t;

struct capture {
    observer_t observer;
    job_t *job;
    const char *path;
    recording_t *recording;
    watch_t *watches;
    bool has_computed;
};

static void add(capture_t *capture, int rank, const entry_t *entry)
{
    GError *error = NULL;
    if (!capture->job->error && !recording_add(capture->recording, rank, entry, &error))
        job_fail(capture->job, error);
}

static void count_calls(const profile_t *profile, watch_t *watch, command_t *command)
{
    int64_t polls = command->polls;
    command->poll_calls = poll_calls_from_polls(poll_costs_of(profile), &watch->row, command->call, polls);
    if (poll_is_spin(command->call, command->poll_calls)) {
        command->kind = ENTRY_SPIN;
        command->duration = profile_time_of(profile->progress_poll, polls);
    }
}

static void add_polls(capture_t *capture, int rank)
{
    watch_t *watch = &capture->watches[rank];
    if (!watch->polls.polls)
        return;
    entry_t entry = {.command = watch->polls};
    watch->polls.polls = 0;
    count_calls(capture->job->profile, watch, &entry.command);
    add(capture, rank, &entry);
}

static bool may_join(const command_t *earlier, const command_t *later)
{
    bool costs_alike = earlier->call == later->call || !(call_is_flush(earlier->call) || call_is_flush(later->call));
    return earlier->polls && !later->compute && costs_alike;
}

/* How a row of polls is cut into commands depends on the shortcuts that a live run takes, so they are joined again.
 * That stops at one that has served a message, which would take the time of those after it. A row with calls of several
 * functions goes by one that serves, and such a row's deaf polls join it only while there is nothing to serve. */
static void join_polls(capture_t *capture, const record_t *record)
{
    command_t *joined = &capture->watches[record->rank].polls;
    const command_t *polls = &record->order->command;
    const actor_t *actor = &capture->job->actors[record->rank];
    bool was_deaf = joined->flags & FLAGS_OF_DEAF_POLL, is_deaf = polls->flags & FLAGS_OF_DEAF_POLL;
    bool was_busy = actor->cpu_free > record->began;
    if (may_join(joined, polls) && (was_deaf == is_deaf || (!actor->inbox && !was_busy))) {
        int64_t count = joined->polls + polls->polls;
        simtime_t compute = joined->compute;
        if (!is_deaf && (was_deaf || poll_reads_clock(joined->call)))
            *joined = *polls;
        joined->polls = count;
        joined->compute = compute;
    } else {
        add_polls(capture, record->rank);
        *joined = *polls;
    }
    if (was_busy)
        add_polls(capture, record->rank);
}

static void add_completion(capture_t *capture, int rank, int32_t request, int32_t source)
{
    entry_t entry = entry_of(ENTRY_COMPLETION);
    entry.command.request = request;
    entry.command.peer = source;
    add(capture, rank, &entry);
}

static void request_done(observer_t *observer, int rank, const completion_t *completion)
{
    capture_t *capture = (capture_t *)observer;
    const actor_t *actor = &capture->job->actors[rank];
    watch_t *watch = &capture->watches[rank];
    if (completion->source == ANY_PEER)
        return;
    if (actor->state != ACTOR_STEPPING || actor->order.command.request != completion->request) {
        add_completion(capture, rank, completion->request, completion->source);
        return;
    }
    watch->has_early = true;
    watch->early_request = completion->request;
    watch->early_source = completion->source;
}

/* Keeps what the program asked for and what it got, without its data and addresses. */
static entry_t describe(capture_t *capture, const record_t *record)
{
    entry_t entry = {.command = record->order->command, .list = record->order->list, .text = record->order->data};
    command_t *command = &entry.command;
    command_kind_t kind = command->kind;
    watch_t *watch = &capture->watches[record->rank];
    bool is_answered = !record->reply->thread &&
                       (kind == COMMAND_PROBE || (kind == COMMAND_RECEIVE && command->request == NO_REQUEST));
    int32_t source = record->reply->status.source;
    if ((kind == COMMAND_WAIT && (command->flags & FLAG_ANY)) || (kind == COMMAND_PROBE && source == ANY_PEER)) {
        *command = (command_t){COMMAND_POLL, .call = command->call, .site = command->site, .compute = command->compute,
                               .request = NO_REQUEST};
    } else if (is_answered && command->peer == ANY_PEER) {
        command->peer = source;
        command->flags |= FLAG_WILDCARD;
    } else if (kind == COMMAND_COMM_SPLIT && (command->flags & FLAG_BY_HOST) && record->reply->comm.members.size) {
        /* The calls that follow name ranks of this very group. */
        command->flags &= ~FLAG_BY_HOST;
        command->color = record->reply->comm.members.first;
        command->key = record->reply->comm.rank;
    } else if (kind == COMMAND_POLL) {
        count_calls(capture->job->profile, watch, command);
    }
    if (kind != COMMAND_CLOCK && command->kind != COMMAND_POLL)
        watch->row = (poll_row_t){0};
    if (kind == COMMAND_COMM_SPLIT)
        command->new_rank = record->reply->comm.rank;
    if (kind == COMMAND_POST)
        command->request = NO_REQUEST;
    if (command_is_operation(kind))
        command->list_count = 0;
    if ((kind != COMMAND_WIN_NAME && kind != COMMAND_FILE_OPEN) || !entry.text)
        command->data_bytes = 0;
    if (kind != COMMAND_WIN_ATTACH && kind != COMMAND_WIN_DETACH)
        command->address = 0;
    return entry;
}

/* A command that was not parked here may be on another platform. */
static void note_thread(capture_t *capture, const record_t *record)
{
    entry_t wait = entry_of(COMMAND_THREAD_WAIT);
    wait.command.awaited_thread = record->order->command.thread;
    if (!record->reply->thread)
        add(capture, record->rank, &wait);
    recording_add_caveat(capture->recording,
                         "The trace has calls of several threads of a rank. They keep their recorded "
                         "order, which another platform or profile would change.");
}

static void command_done(observer_t *observer, const record_t *record)
{
    capture_t *capture = (capture_t *)observer;
    const actor_t *actor = &capture->job->actors[record->rank];
    watch_t *watch = &capture->watches[record->rank];
    if (actor->finalized && record->order->command.kind != COMMAND_FINALIZE)
        return;
    const command_t *command = &record->order->command;
    capture->has_computed |= command->compute > 0;
    bool is_first_flush = call_is_flush(command->call) && poll_row_find(&watch->row, command->call) == POLL_IS_FIRST;
    if (command->kind == COMMAND_POLL && command->polls > 0 && !is_first_flush && job_has_data(capture->job)) {
        join_polls(capture, record);
        return;
    }
    add_polls(capture, record->rank);
    entry_t entry = describe(capture, record);
    add(capture, record->rank, &entry);
    if (command->thread)
        note_thread(capture, record);
    if (watch->has_early)
        add_completion(capture, record->rank, watch->early_request, watch->early_source);
    watch->has_early = false;
}

capture_t *capture_new(job_t *job, const char *path, GError **error)
{
    recording_t *recording = output_check(path, error) ? recording_new(job->setup.ranks, error) : NULL;
    if (!recording)
        return NULL;
    capture_t *capture = g_new(capture_t, 1);
    *capture = (capture_t){.observer = {.command_done = command_done, .request_done = request_done},
                           .job = job,
                           .path = path,
                           .recording = recording,
                           .watches = g_new0(watch_t, job->setup.ranks)};
    job_observe(job, &capture->observer);
    return capture;
}

void capture_free(capture_t *capture)
{
    recording_free(capture->recording);
    g_free(capture->watches);
    g_free(capture);
}

bool capture_finish(capture_t *capture, GError **error)
{
    const job_t *job = capture->job;
    source_t *source = job->setup.source;
    if (job->started < job->setup.ranks)
        return refuse(error, "%s is not written, as not every rank called MPI_Init", capture->path);
    for (guint i = 0; source->caveats && i < source->caveats->len; i++)
        recording_add_caveat(capture->recording, source->caveats->pdata[i]);
    if (!job->setup.computes && !capture->has_computed)
        recording_add_caveat(capture->recording, "The trace was recorded with --compute none: it has no computation.");
    return recording_write(capture->recording, capture->path, source, error);
}
