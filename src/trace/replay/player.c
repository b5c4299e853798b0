/* Gives the engine each rank's commands from the spool. */
#include "engine/cores.h"
#include "engine/poll_costs.h"
#include "trace/replay/simgrid.h"

/* A rank's current pass through a trace that loops. */
typedef struct iteration {
    simtime_t began;
    bool again;
    bool closing;     /* it has reached its finalize */
    GArray *releases; /* of command_t: what frees each window and communicator that it holds */
} iteration_t;

static char *locate(source_t *source, int rank)
{
    const trace_t *trace = (trace_t *)source;
    const position_t *position = &trace->positions[rank];
    return g_strdup_printf("%s:%d", (char *)trace->paths->pdata[position->file], position->line);
}

static const char *site_name(source_t *source, unsigned site)
{
    return names_text(((trace_t *)source)->sites, site);
}

static const call_path_t *site_path(source_t *source, unsigned site)
{
    return names_path(((trace_t *)source)->sites, site);
}

static next_t fail(trace_t *trace, int rank, const char *cause, GError **error)
{
    g_autofree char *location = locate(&trace->source, rank);
    (void)refuse(error, "%s: rank %d: %s", location, rank, cause);
    return NEXT_FAILED;
}

static void completed(source_t *source, int rank, const completion_t *completion)
{
    ((trace_t *)source)->positions[rank].truncated |= completion->fault == FAULT_TRUNCATED;
}

static void to_order(const trace_t *trace, int rank, const entry_t *entry, order_t *order)
{
    poll_costs_t costs = trace->poll_costs;
    command_t *command = &order->command;
    *order = (order_t){.command = entry->command, .list = (int64_t *)entry->list};
    if (command->data_bytes)
        order->data = g_strndup(entry->text, command->data_bytes);
    if (command->kind == ENTRY_FLOPS) {
        command->kind = COMMAND_COMPUTE;
        command->compute = simtime_from_seconds((double)command->milliflops / 1000 / trace->flops_per_second);
    } else if (command->kind == ENTRY_SPIN) {
        command->kind = COMMAND_POLL;
        command->polls = poll_count_of_spin(costs, command->duration);
    } else if (command->kind == COMMAND_POLL) {
        command->polls = poll_count_from_calls(costs, command->call, command->poll_calls);
    } else if (command->kind == ENTRY_TEST) {
        bool succeeded = g_hash_table_contains(trace->last_tests, trace_place(rank, entry->line));
        command->kind = succeeded ? COMMAND_WAIT : COMMAND_POLL;
        command->list_count = succeeded;
        order->list = succeeded ? g_memdup2(&(int64_t){command->request}, sizeof(int64_t)) : NULL;
        command->request = NO_REQUEST;
    }
    if (command->kind == COMMAND_POLL || command->kind == COMMAND_CLOCK)
        command->flags |= poll_flags(costs, command->call);
}

static next_t next(source_t *source, int rank, const reply_t *reply, order_t *order_p, GError **error)
{
    trace_t *trace = (trace_t *)source;
    entry_t entry;
    if (reply->fault == FAULT_TRUNCATED || trace->positions[rank].truncated)
        return fail(trace, rank, "a message is longer than the receive that it matches", error);
    if (!spool_next(trace->spool, rank, &entry, error))
        return *error ? NEXT_FAILED : NEXT_END;
    trace->positions[rank].line = (int32_t)entry.line;
    to_order(trace, rank, &entry, order_p);
    if (trace->messages)
        simgrid_settle(trace, rank, order_p);
    return NEXT_ORDER;
}

static void prepare(source_t *source, int rank)
{
    const trace_t *trace = (trace_t *)source;
    __builtin_prefetch(&trace->positions[rank]);
    spool_prefetch(trace->spool, rank);
}

static void follow_objects(iteration_t *iteration, const command_t *command)
{
    command_kind_t kind = command->kind;
    if (command_has(kind, TRAIT_FREES)) {
        for (guint i = iteration->releases->len; i-- > 0;)
            if (g_array_index(iteration->releases, command_t, i).kind == kind &&
                g_array_index(iteration->releases, command_t, i).object == command->object)
                g_array_remove_index(iteration->releases, i);
    } else if (command_has(kind, TRAIT_CREATES) && (kind != COMMAND_COMM_SPLIT || command->color != NO_COLOR)) {
        command_t release = entry_of(kind == COMMAND_WIN_CREATE ? COMMAND_WIN_FREE : COMMAND_COMM_FREE).command;
        release.object = command->new_object;
        g_array_append_val(iteration->releases, release);
    }
}

/* The barrier keeps a rank that waits for nobody from running iterations ahead of the others. */
static next_t next_in_loop(source_t *source, int rank, const reply_t *reply, order_t *order_p, GError **error)
{
    trace_t *trace = (trace_t *)source;
    iteration_t *iteration = &trace->iterations[rank];
    if (iteration->closing && iteration->releases->len) {
        *order_p = (order_t){.command = g_array_index(iteration->releases, command_t, iteration->releases->len - 1)};
        g_array_set_size(iteration->releases, iteration->releases->len - 1);
        return NEXT_ORDER;
    }
    if (iteration->closing) {
        if (reply->time == iteration->began)
            return fail(trace, rank, "the trace takes no time, so it cannot loop", error);
        iteration->began = reply->time;
        iteration->closing = false;
        iteration->again = true;
        if (!spool_rewind(trace->spool, rank, error))
            return NEXT_FAILED;
    }
    next_t outcome = next(source, rank, reply, order_p, error);
    if (outcome != NEXT_ORDER)
        return outcome;
    if (iteration->again && order_p->command.kind == COMMAND_INIT)
        order_p->command = entry_of(COMMAND_COMPUTE).command;
    follow_objects(iteration, &order_p->command);
    iteration->closing = order_p->command.kind == COMMAND_FINALIZE;
    if (iteration->closing)
        order_p->command.kind = COMMAND_BARRIER;
    return NEXT_ORDER;
}

source_t *trace_source(trace_t *trace, const job_setup_t *setup, bool loops)
{
    trace->source.next = loops ? next_in_loop : next;
    trace->source.completed = completed;
    trace->source.prepare = prepare;
    trace->source.locate = locate;
    trace->source.site_name = site_name;
    trace->source.site_path = site_path;
    trace->flops_per_second = cores_local_speed(setup);
    trace->poll_costs = poll_costs_of(setup->profile);
    trace->iterations = loops ? g_new0(iteration_t, trace->ranks) : NULL;
    for (int rank = 0; loops && rank < trace->ranks; rank++)
        trace->iterations[rank].releases = g_array_new(FALSE, FALSE, sizeof(command_t));
    return &trace->source;
}

void player_clear(trace_t *trace)
{
    for (int rank = 0; trace->iterations && rank < trace->ranks; rank++)
        g_array_unref(trace->iterations[rank].releases);
    g_free(trace->iterations);
}
