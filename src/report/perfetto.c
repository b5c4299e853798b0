/* A host is a process. A rank is two threads: one has its calls, and the other the operations that reach its memory.
 * An arrow leads from each operation's call to that moment:
 *
 *     rank 1             [ computation ][ MPI_Put ][ MPI_Win_flush      ]
 *                                            \
 *     rank 0, as target                       `--->| put
 */
#include "report/perfetto.h"

#include "base/output.h"
#include "command/calls.h"
#include "config.h"
#include "report/tally.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

enum { RUN_PROCESS = 1, CHUNK_BYTES = 1 << 16 };

/* A call is held back until the next begins, since it may consist of several commands. */
typedef struct {
    bool is_held, is_poll;
    unsigned call, site;
    simtime_t began, ended;
    parts_t parts;
    int window, peer, culprit, holder;
    int64_t bytes;
    uint64_t arrow; /* or 0 */
} call_slice_t;

typedef struct {
    call_slice_t call;
    uint64_t next_arrow; /* of the operation that its current command has started */
    bool is_target;
} track_t;

typedef struct {
    uint64_t arrow;
    simtime_t began;
    int origin;
} flight_t;

struct perfetto {
    observer_t observer;
    job_t *job;
    char *path;
    int scratch;
    gzFile file;
    GString *text; /* that has yet to be written */
    int host_count;
    track_t *tracks;
    GHashTable *flights; /* by the engine's operation */
    GHashTable *sites;   /* the text of describe_site, by its number */
    uint64_t arrows;
};

static int process_of(const perfetto_t *perfetto, int rank)
{
    return RUN_PROCESS + 1 + perfetto->job->setup.host_of[rank];
}

/* Perfetto takes a thread with a process's number for that process's main thread, and lists it first. */
static int thread_of(const perfetto_t *perfetto, int rank, bool as_target)
{
    return RUN_PROCESS + 1 + perfetto->host_count + 2 * rank + as_target;
}

/* Perfetto counts whole nanoseconds. Both ends of a slice are rounded, so that neighbours cannot overlap. */
static int64_t nanoseconds(simtime_t time)
{
    return (time + SIMTIME_NS / 2) / SIMTIME_NS;
}

G_GNUC_PRINTF(2, 3) static void add(perfetto_t *perfetto, const char *format, ...)
{
    char piece[256]; /* texts of any length are appended as they are */
    va_list arguments;
    va_start(arguments, format);
    g_vsnprintf(piece, sizeof piece, format, arguments);
    va_end(arguments);
    g_string_append(perfetto->text, piece);
}

/* In microseconds. Some of Perfetto's releases multiply that by 1000 and round down, which would start a slice inside
 * the one before. A further tenth of a nanosecond prevents it. */
static void add_timestamp(perfetto_t *perfetto, simtime_t time)
{
    add(perfetto, "\"ts\":%" PRId64 ".%03d1,", nanoseconds(time) / 1000, (int)(nanoseconds(time) % 1000));
}

/* For g_free. */
static char *quote(const char *text)
{
    g_autoptr(json_t) string = page_text(text);
    return json_dumps(string, JSON_ENCODE_ANY);
}

static void add_text(perfetto_t *perfetto, const char *text)
{
    g_autofree char *quoted = quote(text);
    g_string_append(perfetto->text, quoted);
}

static bool flush(perfetto_t *perfetto, GError **error)
{
    size_t length = perfetto->text->len;
    bool is_whole = gzfwrite(perfetto->text->str, 1, length, perfetto->file) == length;
    g_string_truncate(perfetto->text, 0);
    return is_whole ||
           refuse(error, "cannot write %s by way of %s: %s", perfetto->path, g_get_tmp_dir(), g_strerror(errno));
}

/* Ends the arguments, and the event. */
static void end_event(perfetto_t *perfetto)
{
    GString *text = perfetto->text;
    g_string_truncate(text, text->len - (text->str[text->len - 1] == ','));
    g_string_append(text, "}}");
    GError *error = NULL;
    if (text->len >= CHUNK_BYTES && !flush(perfetto, &error))
        job_fail(perfetto->job, error);
}

/* An arrow starts at the slice if `flow` is "flow_out", and ends there if it is "flow_in". */
typedef struct {
    const char *name, *category;
    int process, thread;
    simtime_t from, to;
    uint64_t arrow;
    const char *flow;
} slice_t;

static void begin_slice(perfetto_t *perfetto, slice_t slice)
{
    add(perfetto, ",\n{\"ph\":\"X\",\"name\":\"%s\",\"cat\":\"%s\",\"pid\":%d,\"tid\":%d,", slice.name, slice.category,
        slice.process, slice.thread);
    int64_t length = nanoseconds(slice.to) - nanoseconds(slice.from);
    add_timestamp(perfetto, slice.from);
    add(perfetto, "\"dur\":%" PRId64 ".%03d,", length / 1000, (int)(length % 1000));
    if (slice.arrow)
        add(perfetto, "\"bind_id\":\"0x%" PRIx64 "\",\"%s\":true,", slice.arrow, slice.flow);
    g_string_append(perfetto->text, "\"args\":{");
}

static slice_t on_rank(const perfetto_t *perfetto, int rank, const char *name, const char *category, simtime_t from,
                       simtime_t to)
{
    return (slice_t){name, category, process_of(perfetto, rank), thread_of(perfetto, rank, false), from, to, 0, NULL};
}

static void add_name(perfetto_t *perfetto, const char *kind, int process, int thread, const char *name)
{
    add(perfetto, ",\n{\"ph\":\"M\",\"name\":\"%s_name\",\"pid\":%d,\"tid\":%d,\"args\":{\"name\":", kind, process,
        thread);
    add_text(perfetto, name);
    end_event(perfetto);
}

/* The arguments that tell where a call was made, each with a comma after it. For g_free. */
static char *describe_site(source_t *source, unsigned site)
{
    const call_path_t *path = source_path(source, site);
    const frame_t *user = call_path_user(path);
    const char *const arguments[][2] = {{"source", source->site_name ? source->site_name(source, site) : NULL},
                                        {"function", user ? user->function : NULL},
                                        {"through", call_path_beneath(path)}};
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(arguments); i++) {
        g_autofree char *quoted = arguments[i][1] ? quote(arguments[i][1]) : NULL;
        if (quoted)
            g_string_append_printf(text, "\"%s\":%s,", arguments[i][0], quoted);
    }
    return g_string_free(text, FALSE);
}

static void add_site(perfetto_t *perfetto, unsigned site)
{
    char *text = g_hash_table_lookup(perfetto->sites, GUINT_TO_POINTER(site));
    if (!text) {
        text = describe_site(perfetto->job->setup.source, site);
        g_hash_table_insert(perfetto->sites, GUINT_TO_POINTER(site), text);
    }
    g_string_append(perfetto->text, text);
}

static void add_index(perfetto_t *perfetto, const char *key, int64_t index)
{
    if (index >= 0)
        add(perfetto, "\"%s\":%" PRId64 ",", key, index);
}

static void write_call(perfetto_t *perfetto, int rank)
{
    call_slice_t *call = &perfetto->tracks[rank].call;
    if (!call->is_held)
        return;
    slice_t slice = on_rank(perfetto, rank, call->call == CALL_NONE ? "MPI" : call_name(call->call),
                            call->is_poll || call->call == CALL_NONE ? "polls" : "call", call->began, call->ended);
    slice.arrow = call->arrow;
    slice.flow = "flow_out";
    begin_slice(perfetto, slice);
    add_site(perfetto, call->site);
    add_index(perfetto, "window", call->window);
    add_index(perfetto, "target", call->peer);
    add_index(perfetto, "bytes", call->bytes ? call->bytes : -1);
    add_index(perfetto, "waited_for", call->culprit);
    add_index(perfetto, "lock_holder", call->holder);
    for (int part = PART_SOFTWARE; part < PART_COUNT; part++)
        if (call->parts.of[part] > 0)
            add(perfetto, "\"%s_us\":%.9g,", part_name(part), call->parts.of[part] / SIMTIME_US);
    end_event(perfetto);
    call->is_held = false;
}

static void write_outside(perfetto_t *perfetto, int rank, const char *name, simtime_t from, simtime_t to)
{
    if (to <= from)
        return;
    write_call(perfetto, rank);
    begin_slice(perfetto, on_rank(perfetto, rank, name, "outside", from, to));
    end_event(perfetto);
}

static void hold_call(perfetto_t *perfetto, const record_t *record)
{
    const command_t *command = &record->order->command;
    track_t *track = &perfetto->tracks[record->rank];
    call_slice_t *call = &track->call;
    bool is_poll = command->kind == COMMAND_POLL;
    bool goes_on = call->is_held && call->call == command->call && call->is_poll == is_poll &&
                   (is_poll ? call->site == command->site : (command->flags & FLAG_CONTINUED) != 0) &&
                   !(call->arrow && track->next_arrow);
    if (!goes_on) {
        write_call(perfetto, record->rank);
        *call = (call_slice_t){.is_held = true,
                               .is_poll = is_poll,
                               .call = command->call,
                               .site = command->site,
                               .began = record->began,
                               .window = NO_WINDOW,
                               .peer = NO_RANK,
                               .culprit = NO_RANK,
                               .holder = NO_RANK};
    }
    call->ended = record->ended;
    call->window = MAX(call->window, record->window);
    call->peer = record->peer == NO_RANK ? call->peer : record->peer;
    if (command_is_operation(command->kind) || command->kind == COMMAND_SEND)
        call->bytes += command->bytes;
    if (record->waited > parts_sum(&call->parts, PART_WAITS)) {
        call->culprit = record_culprit(record, parts_main_wait(record));
        call->holder = record_holder(record);
    }
    parts_add_record(&call->parts, record);
    call->arrow = MAX(call->arrow, track->next_arrow);
    track->next_arrow = 0;
}

static void command_done(observer_t *observer, const record_t *record)
{
    perfetto_t *perfetto = (perfetto_t *)observer;
    const command_t *command = &record->order->command;
    if (tally_is_past_the_end(perfetto->job, command->kind))
        return;
    write_outside(perfetto, record->rank, "computation", record->began - record->computed, record->began);
    /* MPI_Wtime is a call, though its time counts as computation. */
    if (record->outside && command->call == CALL_NONE)
        write_outside(perfetto, record->rank, command->kind == COMMAND_SLEEP ? "sleep" : "computation", record->began,
                      record->ended);
    else if (command->call != CALL_NONE || record->ended > record->began || perfetto->tracks[record->rank].next_arrow)
        hold_call(perfetto, record);
}

static void operation_started(observer_t *observer, const void *operation, int origin)
{
    perfetto_t *perfetto = (perfetto_t *)observer;
    flight_t flight = {++perfetto->arrows, perfetto->job->events->now, origin};
    perfetto->tracks[origin].next_arrow = flight.arrow;
    g_hash_table_insert(perfetto->flights, (void *)operation, g_memdup2(&flight, sizeof flight));
}

static void operation_landed(observer_t *observer, const void *operation, command_kind_t kind, int target)
{
    perfetto_t *perfetto = (perfetto_t *)observer;
    const flight_t *flight = g_hash_table_lookup(perfetto->flights, operation);
    if (!flight)
        return;
    const operation_name_t *named = tally_operation_names;
    while (named[1].name && named->kind != kind)
        named++;
    /* Perfetto drops an arrow unless it comes to the start first. */
    simtime_t time = MAX(perfetto->job->events->now, flight->began + SIMTIME_NS);
    begin_slice(perfetto, (slice_t){named->name, "landing", process_of(perfetto, target),
                                    thread_of(perfetto, target, true), time, time, flight->arrow, "flow_in"});
    add_index(perfetto, "origin", flight->origin);
    end_event(perfetto);
    perfetto->tracks[target].is_target = true;
    g_hash_table_remove(perfetto->flights, operation);
}

static void lock_queue(observer_t *observer, simtime_t now, int window, int rank, int length)
{
    perfetto_t *perfetto = (perfetto_t *)observer;
    add(perfetto, ",\n{\"ph\":\"C\",\"name\":\"lock on rank %d of window %d:\",\"pid\":%d,", rank, window,
        process_of(perfetto, rank));
    add_timestamp(perfetto, now);
    add(perfetto, "\"args\":{\"waiting\":%d", length);
    end_event(perfetto);
}

perfetto_t *perfetto_new(job_t *job, const char *path, GError **error)
{
    int scratch = output_scratch();
    gzFile file = scratch >= 0 ? gzdopen(dup(scratch), g_str_has_suffix(path, ".gz") ? "wb1" : "wT") : NULL;
    if (!file) {
        (void)refuse(error, "cannot write %s by way of %s: %s", path, g_get_tmp_dir(), g_strerror(errno));
        return NULL;
    }
    perfetto_t *perfetto = g_new(perfetto_t, 1);
    *perfetto = (perfetto_t){.observer = {.command_done = command_done,
                                          .lock_queue = lock_queue,
                                          .operation_started = operation_started,
                                          .operation_landed = operation_landed},
                             .job = job,
                             .path = g_strdup(path),
                             .scratch = scratch,
                             .file = file,
                             .text = g_string_new("{\"traceEvents\":[\n{\"ph\":\"M\",\"name\":\"process_sort_index\","
                                                  "\"pid\":1,\"tid\":1,\"args\":{\"sort_index\":-1}}"),
                             .tracks = g_new0(track_t, job->setup.ranks),
                             .flights = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                             .sites = g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    topology_hosts(job->setup.topology, &perfetto->host_count);
    job_observe(job, &perfetto->observer);
    return perfetto;
}

void perfetto_free(perfetto_t *perfetto)
{
    if (perfetto->file)
        gzclose(perfetto->file);
    close(perfetto->scratch);
    g_string_free(perfetto->text, TRUE);
    g_hash_table_unref(perfetto->flights);
    g_hash_table_unref(perfetto->sites);
    g_free(perfetto->tracks);
    g_free(perfetto->path);
    g_free(perfetto);
}

static void finish_ranks(perfetto_t *perfetto)
{
    const job_setup_t *setup = &perfetto->job->setup;
    const host_t *hosts = topology_hosts(setup->topology, &perfetto->host_count);
    g_autofree bool *is_named = g_new0(bool, perfetto->host_count);
    for (int rank = 0; rank < setup->ranks; rank++) {
        int host = setup->host_of[rank], process = process_of(perfetto, rank);
        write_call(perfetto, rank);
        if (!is_named[host])
            add_name(perfetto, "process", process, thread_of(perfetto, rank, false), hosts[host].name);
        is_named[host] = true;
        for (int as_target = 0; as_target <= perfetto->tracks[rank].is_target; as_target++) {
            g_autofree char *name = g_strdup_printf("rank %d%s", rank, as_target ? ", as target" : "");
            add_name(perfetto, "thread", process, thread_of(perfetto, rank, as_target), name);
        }
    }
}

static simtime_t time_at(const json_t *array, size_t index)
{
    return simtime_from_seconds(json_number_value(json_array_get(array, index)));
}

/* A partial run has one slice over all its length instead of a critical path, which nobody can overlook. */
static void finish_run(perfetto_t *perfetto, const json_t *document)
{
    const json_t *segments = field(document, "critical_path.segments"), *partial = field(document, "partial");
    add_name(perfetto, "process", RUN_PROCESS, RUN_PROCESS, partial ? "PARTIAL: the run did not end" : "the whole run");
    add_name(perfetto, "thread", RUN_PROCESS, RUN_PROCESS, partial ? "partial" : "critical path");
    if (partial) {
        begin_slice(perfetto, (slice_t){"partial: the run did not end", "partial", RUN_PROCESS, RUN_PROCESS,
                                        .to = simtime_from_seconds(field_number(partial, "seconds"))});
        add(perfetto, "\"reason\":");
        add_text(perfetto, field_text(partial, "reason"));
        end_event(perfetto);
    }
    for (size_t i = 0; i < json_array_size(segments); i++) {
        const json_t *segment = json_array_get(segments, i);
        g_autofree char *name = g_strdup_printf("rank %.0f", json_number_value(json_array_get(segment, 0)));
        begin_slice(perfetto, (slice_t){name, "critical_path", RUN_PROCESS, RUN_PROCESS, time_at(segment, 1),
                                        .to = time_at(segment, 2)});
        end_event(perfetto);
    }
    add(perfetto, "\n],\"displayTimeUnit\":\"ns\",\"otherData\":{\"version\":\"%s\",\"partial\":%s}}\n", PACKAGE_STRING,
        partial ? "true" : "false");
}

bool perfetto_finish(perfetto_t *perfetto, const char *path, const json_t *document, GError **error)
{
    finish_ranks(perfetto);
    finish_run(perfetto, document);
    if (!flush(perfetto, error))
        return false;
    if (gzclose(g_steal_pointer(&perfetto->file)) != Z_OK)
        return refuse(error, "cannot write %s by way of %s: %s", path, g_get_tmp_dir(), g_strerror(errno));
    return output_copy(path, perfetto->scratch, error);
}
