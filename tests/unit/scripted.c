#include "scripted.h"

#include "engine/world.h"
#include "rma/rma.h"
#include "trace/replay/trace.h"

#include <glib/gstdio.h>
#include <unistd.h>

enum { MEMORY_WORDS = 4 * WINDOW_WORDS, MOST_LINES = 64 };

typedef struct {
    int64_t memory[MEMORY_WORDS]; /* an address counts bytes from here; results follow the window */
    int64_t result_words;
    outcome_t lines[MOST_LINES];
    int line_count;
} scripted_rank_t;

static struct {
    scripted_rank_t *ranks;
    source_t *trace;
    const events_t *events;
    void (*spoil)(command_t *command);
    GPtrArray *shared;
    GString *failure;
} run;

static void *memory_at(int rank, place_t place, int64_t bytes)
{
    ck_assert(!place.step_count && place.address + bytes <= sizeof run.ranks->memory);
    return (char *)run.ranks[rank].memory + place.address;
}

static bool read_memory(source_t *source G_GNUC_UNUSED, int rank, place_t place, void *packed, int64_t bytes)
{
    memcpy(packed, memory_at(rank, place, bytes), bytes);
    return true;
}

static bool write_memory(source_t *source G_GNUC_UNUSED, int rank, place_t place, const void *packed, int64_t bytes,
                         bool exposed G_GNUC_UNUSED)
{
    memcpy(memory_at(rank, place, bytes), packed, bytes);
    return true;
}

/* A span's offset is its index in run.shared. */
static void *share_memory(source_t *source G_GNUC_UNUSED, int64_t bytes, shared_span_t *span_p)
{
    *span_p = (shared_span_t){run.shared->len, bytes};
    g_ptr_array_add(run.shared, g_malloc0(bytes));
    return run.shared->pdata[span_p->offset];
}

static void unshare_memory(source_t *source G_GNUC_UNUSED, shared_span_t span)
{
    g_clear_pointer(&run.shared->pdata[span.offset], g_free);
}

static int64_t operand_bytes(const command_t *command)
{
    switch (command->kind) {
    case COMMAND_SEND:
    case COMMAND_ALLREDUCE:
    case COMMAND_PUT:
    case COMMAND_ACCUMULATE:
        return command->bytes;
    case COMMAND_GET_ACCUMULATE:
    case COMMAND_FETCH_AND_OP:
        return command->reduction == REDUCE_NO_OP ? 0 : command->bytes;
    case COMMAND_COMPARE_AND_SWAP:
        return 2 * command->bytes;
    default:
        return 0;
    }
}

static bool has_result(command_kind_t kind)
{
    return kind == COMMAND_RECEIVE || kind == COMMAND_ALLREDUCE || kind == COMMAND_GET ||
           kind == COMMAND_GET_ACCUMULATE || kind == COMMAND_FETCH_AND_OP || kind == COMMAND_COMPARE_AND_SWAP;
}

static void add_operand(order_t *order, const char *text)
{
    g_auto(GStrv) words = g_strsplit(text, ",", 0);
    int64_t count = operand_bytes(&order->command) / 8 + 1, *operand = g_new(int64_t, count);
    for (int64_t i = 0; i < count; i++)
        operand[i] = g_ascii_strtoll(words[i % g_strv_length(words)], NULL, 10);
    order->data = operand;
    order->command.data_bytes = operand_bytes(&order->command);
}

static next_t next(source_t *source G_GNUC_UNUSED, int rank, const reply_t *reply, order_t *order_p, GError **error)
{
    /* The trace is not told of faults, at which it would end the job. */
    next_t found = run.trace->next(run.trace, rank, &(reply_t){.time = reply->time}, order_p, error);
    if (found != NEXT_ORDER)
        return found;
    scripted_rank_t *own = &run.ranks[rank];
    command_t *command = &order_p->command;
    ck_assert_int_lt(own->line_count, MOST_LINES);
    outcome_t *line = &own->lines[own->line_count++];
    const char *name = run.trace->site_name(run.trace, command->site), *site = name ? name : "";
    const char *colon = strchrnul(site, ':');
    g_snprintf(line->label, sizeof line->label, "%.*s", (int)(colon - site), site);
    line->request = command->kind == COMMAND_CANCEL ? NO_REQUEST : command->request;
    command->flags |= FLAG_AWAITED;
    if (operand_bytes(command))
        add_operand(order_p, *colon ? colon + 1 : "0");
    if (has_result(command->kind)) {
        line->result = own->memory + WINDOW_WORDS + own->result_words;
        command->address = 8 * (WINDOW_WORDS + own->result_words);
        own->result_words += command->bytes / 8 + 1;
    }
    if (run.spoil && strcmp(line->label, "spoilt") == 0)
        run.spoil(command);
    return NEXT_ORDER;
}

static void command_done(observer_t *observer G_GNUC_UNUSED, const record_t *record)
{
    scripted_rank_t *own = &run.ranks[record->rank];
    outcome_t *line = &own->lines[own->line_count - 1];
    line->began = record->began;
    line->ended = record->ended;
    line->reply = *record->reply;
    if (line->request == NO_REQUEST)
        line->status = record->reply->status;
    for (int rank = 0; rank < MOST_RANKS; rank++)
        line->windows[rank] = run.ranks[rank].memory[0];
}

static void request_done(observer_t *observer G_GNUC_UNUSED, int rank, const completion_t *completion)
{
    outcome_t *line = &run.ranks[rank].lines[run.ranks[rank].line_count - 1];
    while (line->request != completion->request)
        line--;
    line->status = *completion;
    line->completed = run.events->now;
}

char *trace_of_script(int ranks, const char *script)
{
    g_autofree char *whole = g_strconcat("* init;", script, ";* finalize", NULL);
    g_auto(GStrv) lines = g_strsplit(whole, ";", 0);
    GString *text = g_string_new(NULL);
    g_string_printf(text, "rmasim-trace 1\nranks %d\n", ranks);
    for (int rank = 0; rank < ranks; rank++) {
        for (char **line = lines; *line; line++) {
            const char *action = strchr(g_strstrip(*line), ' ');
            if (action && (**line == '*' || g_ascii_strtoll(*line, NULL, 10) == rank))
                g_string_append_printf(text, "%d%s\n", rank, action);
        }
    }
    return g_string_free(text, FALSE);
}

static trace_t *open_script(int ranks, const char *script)
{
    g_autofree char *text = trace_of_script(ranks, script), *path = NULL;
    g_autoptr(GError) error = NULL;
    int file = g_file_open_tmp(NULL, &path, NULL);
    ck_assert(write(file, text, strlen(text)) == (ssize_t)strlen(text) && close(file) == 0);
    trace_t *trace = trace_open(path, &error);
    g_unlink(path);
    ck_assert_msg(trace, "%s", error->message);
    return trace;
}

static void configure(const char *settings, profile_t *profile, placement_request_t *placement)
{
    g_autoptr(GError) error = NULL;
    g_auto(GStrv) words = g_strsplit(settings, " ", 0);
    profile_init(profile);
    for (char **word = words; *word; word++) {
        g_auto(GStrv) pair = g_strsplit(*word, "=", 2);
        if (strcmp(pair[0], "ppn") == 0)
            placement->ranks_per_host = (int)g_ascii_strtoll(pair[1], NULL, 10);
        else
            ck_assert_msg(profile_set(profile, pair[0], pair[1], &error), "%s", error->message);
    }
    ck_assert_msg(profile_check(profile, &error), "%s", error->message);
}

static bool run_job(const job_setup_t *setup)
{
    g_autoptr(GError) error = NULL;
    observer_t observer = {.command_done = command_done, .request_done = request_done};
    job_t *job = job_new(setup);
    rma_install(job);
    job_observe(job, &observer);
    bool succeeded = job_run(job, &error);
    run.failure = g_string_assign(run.failure ? run.failure : g_string_new(NULL), succeeded ? "" : error->message);
    for (guint i = 0; i < job->findings->len; i++) {
        const finding_t *finding = &g_array_index(job->findings, finding_t, i);
        g_string_append_printf(run.failure, "; rank %d: %s", finding->rank, finding->text);
    }
    job_free(job);
    return succeeded;
}

static bool simulate(const char *settings, int ranks, const char *script, void (*spoil)(command_t *command))
{
    static const source_memory_t memory = {
        .read = read_memory, .write = write_memory, .share = share_memory, .unshare = unshare_memory};
    ck_assert_int_le(ranks, MOST_RANKS);
    profile_t profile;
    g_autoptr(topology_t) topology = topology_default(ranks, ranks, NULL);
    world_request_t request = {
        .profile = &profile, .topology = topology, .placement = {.ranks = ranks, .ranks_per_host = 1}};
    configure(settings, &profile, &request.placement);
    g_autoptr(world_t) world = world_new(&request, NULL);
    ck_assert_ptr_nonnull(world);
    g_autoptr(trace_t) trace = open_script(ranks, script);
    g_autoptr(GPtrArray) shared = g_ptr_array_new_with_free_func(g_free);

    g_free(run.ranks);
    run.ranks = g_new0(scripted_rank_t, MOST_RANKS);
    run.trace = trace_source(trace, &world->setup, false);
    run.events = world->setup.events;
    run.spoil = spoil;
    run.shared = shared;
    source_t source = {.next = next, .memory = &memory, .caveats = run.trace->caveats};
    job_setup_t setup = world->setup;
    setup.source = &source;
    return run_job(&setup);
}

void run_script(const char *settings, int ranks, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *script = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    ck_assert_msg(simulate(settings, ranks, script, NULL), "under '%s': %s", settings, run.failure->str);
}

const char *fail_script(int ranks, const char *script, void (*spoil)(command_t *command))
{
    ck_assert_msg(!simulate("", ranks, script, spoil), "'%s' succeeds", script);
    return run.failure->str;
}

const outcome_t *outcome(int rank, const char *label)
{
    const outcome_t *line = run.ranks[rank].lines;
    for (; strcmp(line->label, label) != 0; line++)
        ck_assert_msg(line + 1 < run.ranks[rank].lines + run.ranks[rank].line_count, "rank %d has no %s", rank, label);
    return line;
}

const int64_t *window_of(int rank)
{
    return run.ranks[rank].memory;
}
