#include "engine/local.h"

#include "engine/matching.h"
#include "engine/request.h"

static bool initialize(actor_t *actor)
{
    if (actor->initialized)
        return actor_fail(actor, "calls MPI_Init a second time; a rank can run only one MPI program");
    actor->initialized = true;
    actor->job->started++;
    return true;
}

/* MPI_Finalize costs nothing, but ranks go on serving others until all are there. */
static bool finalize(actor_t *actor)
{
    job_t *job = actor->job;
    if (!actor->cursor++ && ++job->finalizing == job->setup.ranks) {
        job->finish = actor_now(actor);
        job->last_rank = actor->rank;
        for (int rank = 0; rank < job->setup.ranks; rank++)
            actor_resume_at(&job->actors[rank], job->finish);
        return false;
    }
    actor->delays = (delays_t){.began = job->finish, .late = WAIT_FINALIZE, .late_rank = job->last_rank};
    actor->finalized = job->finalizing == job->setup.ranks;
    return actor->finalized;
}

static void explain_finalize(const actor_t *actor, GString *text)
{
    const job_t *job = actor->job;
    for (int rank = 0; job->ended && rank < job->setup.ranks; rank++) {
        if (job->actors[rank].state == ACTOR_ENDED) {
            g_string_append_printf(text, "for rank %d, which ended without MPI_Init", rank);
            return;
        }
    }
    g_string_append(text, "for the other ranks");
}

static bool abort_job(actor_t *actor)
{
    const command_t *command = &actor->order.command;
    const char *reason = actor->order.data;
    job_add_finding(actor->job, actor, g_utf8_make_valid(reason ? reason : "", reason ? command->data_bytes : 0));
    /* An abort is a failure, whatever its code. */
    int status = (command->exit_status & 0xff) ? (command->exit_status & 0xff) : EXIT_FAILURE;
    job_fail(actor->job, g_error_new(RMASIM_ERROR, status, "the program was aborted"));
    return false;
}

static bool sleep_outside(actor_t *actor)
{
    simtime_t end = actor->record.began + actor->order.command.duration;
    actor->record.outside = actor->is_deaf = true;
    if (actor_now(actor) >= end)
        return true;
    if (!actor->cursor++)
        actor_resume_after(actor, end, ACTIVITY_SLEEPING);
    return false;
}

static bool await_requests(actor_t *actor)
{
    const command_t *command = &actor->order.command;
    const int64_t *requests = actor->order.list;
    if (!(command->flags & FLAG_ANY)) {
        while (actor->cursor < command->list_count && !request_find(actor, requests[actor->cursor]))
            actor->cursor++;
        return actor->cursor == command->list_count;
    }
    /* Look again only after a completion. */
    if (actor->cursor == actor->completions + 1)
        return false;
    actor->cursor = actor->completions + 1;
    for (int64_t i = 0; i < command->list_count; i++)
        if (!request_find(actor, requests[i]))
            return true;
    return command->list_count == 0;
}

static void explain_requests(const actor_t *actor, GString *text)
{
    for (int64_t i = 0; i < actor->order.command.list_count; i++) {
        const request_slot_t *slot = request_find(actor, actor->order.list[i]);
        if (slot && slot->unmatched) {
            matching_explain(slot->unmatched, text);
            return;
        }
    }
    g_string_append(text, "for a request");
}

void local_install(job_t *job)
{
    static const step_t nothing[] = {NULL}, init[] = {initialize, NULL}, end[] = {finalize, NULL},
                        aborting[] = {abort_job, NULL}, sleeping[] = {sleep_outside, NULL},
                        waiting[] = {await_requests, NULL};
    job->plans[COMMAND_INIT] = (plan_t){.steps = init};
    job->plans[COMMAND_FINALIZE] = (plan_t){end, true, explain_finalize};
    job->plans[COMMAND_ABORT] = (plan_t){.steps = aborting};
    job->plans[COMMAND_COMPUTE] = job->plans[COMMAND_REGION] = (plan_t){.steps = nothing};
    job->plans[COMMAND_SLEEP] = (plan_t){.steps = sleeping};
    job->plans[COMMAND_WAIT] = (plan_t){waiting, true, explain_requests};
}
