/* In SimGrid's format a wait names its request by source, destination and tag, and a waitall only counts its own. */
#include "trace/replay/simgrid.h"

#include <inttypes.h>
#include <string.h>

enum { SMPI_ANY_TAG = -444, COLLECTIVE_TAG = -2 };

/* A rank's request without req=. The index of its slot is its number. */
typedef struct {
    bool active, is_null;
    bool has_wait; /* a later wait line needs it */
    envelope_key_t envelope;
    int64_t line, last_test;
} unnamed_t;

/* The wait and test lines with one envelope, as they spell it, that are still to be parsed. */
typedef struct {
    envelope_key_t envelope;
    int64_t count;
} mentions_t;

/* From the numbers as SMPI writes them. */
static envelope_key_t envelope_of(int rank, int64_t source, int64_t destination, int64_t tag)
{
    if (tag < 0 && tag != SMPI_ANY_TAG)
        return (envelope_key_t){rank, ANY_PEER, ANY_PEER, COLLECTIVE_TAG};
    return (envelope_key_t){rank, source < 0 ? ANY_PEER : (int32_t)source,
                            destination < 0 ? ANY_PEER : (int32_t)destination, tag < 0 ? ANY_TAG : (int32_t)tag};
}

static envelope_key_t shifted(envelope_key_t envelope, int by)
{
    envelope.source += envelope.source < 0 ? 0 : by;
    envelope.destination += envelope.destination < 0 ? 0 : by;
    return envelope;
}

/* The name of a nonblocking call begins with i, and a message's first arguments are its peer and its tag. */
static void survey_start(reader_t *reader, int rank, const char *line, const int64_t *values)
{
    g_autofree char *name = g_strndup(line, strcspn(line, " \t"));
    bool sends = g_str_has_suffix(name, "send");
    int64_t tag = !sends && !g_str_equal(name, "irecv") ? COLLECTIVE_TAG : values[1] < 0 ? SMPI_ANY_TAG : values[1];
    simgrid_survey_start(reader, envelope_of(rank, sends ? rank : values[0], sends ? values[0] : rank, tag));
}

/* Up to SimGrid 3.28 a wait has the numbers of processes, which count from 1, and up to 3.29 so has a sendRecv. */
void simgrid_survey(reader_t *reader, int rank, const char *line)
{
    bool is_wait = g_str_has_prefix(line, "wait") || g_str_has_prefix(line, "test");
    bool is_start = g_ascii_tolower(*line) == 'i' && !g_str_has_prefix(line, "init");
    if (is_wait ? !g_ascii_isspace(line[strlen("wait")]) : !is_start && !g_str_has_prefix(line, "sendRecv"))
        return;
    int64_t values[4];
    char *next = (char *)line + strcspn(line, " \t");
    for (size_t i = 0; i < G_N_ELEMENTS(values); i++) {
        next += strspn(next, " \t");
        int64_t value = g_str_has_prefix(next, "any") ? -1 : g_ascii_strtoll(next, &next, 10);
        values[i] = CLAMP(value, INT32_MIN, INT32_MAX);
        next += strcspn(next, " \t");
    }
    if (is_start) {
        survey_start(reader, rank, line, values);
        return;
    }
    if (!is_wait) {
        reader->simgrid.has_sendrecv = true;
        reader->simgrid.sendrecv_has_zero |= values[1] == 0 || values[3] == 0;
        reader->simgrid.highest_sendrecv_peer = MAX(reader->simgrid.highest_sendrecv_peer, MAX(values[1], values[3]));
        return;
    }
    envelope_key_t envelope = envelope_of(rank, values[0], values[1], values[2]);
    if (!reader->simgrid.mentions)
        reader->simgrid.mentions = simgrid_table_new();
    ((mentions_t *)simgrid_table_get(reader->simgrid.mentions, envelope, sizeof(mentions_t)))->count++;
    for (int offset = 0; offset <= 1 && *line == 'w'; offset++)
        simgrid_survey_wait(reader, offset, shifted(envelope, -offset));
    bool has_rank = envelope.source == rank || envelope.destination == rank;
    bool has_process = envelope.source == rank + 1 || envelope.destination == rank + 1;
    reader->simgrid.waits_by_rank |= has_rank && !has_process;
    reader->simgrid.waits_by_process |= has_process && !has_rank;
}

static int wait_offset(const reader_t *reader)
{
    return reader->simgrid.waits_by_process && !reader->simgrid.waits_by_rank;
}

int simgrid_sendrecv_offset(const reader_t *reader)
{
    return reader->is_simgrid && !reader->simgrid.sendrecv_has_zero &&
           (reader->simgrid.highest_sendrecv_peer == reader->trace->ranks || wait_offset(reader));
}

static mentions_t *find_mentions(const reader_t *reader, envelope_key_t spelt)
{
    return reader->simgrid.mentions ? g_hash_table_lookup(reader->simgrid.mentions, &spelt) : NULL;
}

static GArray *unnamed_requests(const reader_t *reader)
{
    rank_state_t *state = &reader->states[reader->rank];
    if (!state->unnamed)
        state->unnamed = g_array_new(FALSE, TRUE, sizeof(unnamed_t));
    return state->unnamed;
}

static bool has_envelope(const unnamed_t *request, envelope_key_t wanted)
{
    return request->active && memcmp(&request->envelope, &wanted, sizeof wanted) == 0;
}

/* A request that is tested and never waited for was completed by its last test. */
static void end_by_test(reader_t *reader, unnamed_t *request)
{
    if (!request->active || !request->last_test || request->has_wait)
        return;
    g_hash_table_add(reader->trace->last_tests, trace_place(reader->rank, request->last_test));
    request->active = false;
}

void simgrid_note_sign(const reader_t *reader, simgrid_sign_t *sign, int64_t line)
{
    if (sign->count++ == 0) {
        sign->file = reader->file;
        sign->line = line;
    }
}

void simgrid_end_rank(reader_t *reader)
{
    GArray *requests = reader->states[reader->rank].unnamed;
    for (guint i = 0; requests && i < requests->len; i++)
        end_by_test(reader, &g_array_index(requests, unnamed_t, i));
}

void simgrid_list_unawaited(reader_t *reader)
{
    simgrid_end_rank(reader);
    GArray *requests = reader->states[reader->rank].unnamed;
    for (guint i = 0; requests && i < requests->len; i++) {
        const unnamed_t *request = &g_array_index(requests, unnamed_t, i);
        if (request->active && !request->is_null) {
            simgrid_note_sign(reader, &reader->simgrid.unawaited, request->line);
            simgrid_list_request(reader, i);
        }
    }
}

bool simgrid_name_request(reader_t *reader, entry_t *entry, GError **error)
{
    enum { MOST_UNNAMED = 16384 }; /* each line searches them */
    command_t *command = &entry->command;
    bool sends = command->kind == COMMAND_SEND, is_message = sends || command->kind == COMMAND_RECEIVE;
    int tag = !is_message ? COLLECTIVE_TAG : command->tag == ANY_TAG ? SMPI_ANY_TAG : command->tag;
    unnamed_t request = {.active = true,
                         .is_null = is_message && command->peer == NULL_PEER,
                         .envelope = envelope_of(reader->rank, sends ? reader->rank : command->peer,
                                                 sends ? command->peer : reader->rank, tag),
                         .line = lines_number(reader->lines)};
    request.has_wait = (!is_message || command->tag != UNSTATED_TAG) &&
                       simgrid_start_has_wait(reader, wait_offset(reader), request.envelope);
    GArray *requests = unnamed_requests(reader);
    guint number = requests->len;
    for (guint i = requests->len; i-- > 0;) {
        unnamed_t *other = &g_array_index(requests, unnamed_t, i);
        if (has_envelope(other, request.envelope) && command->tag != UNSTATED_TAG)
            end_by_test(reader, other);
        number = other->active ? number : i;
    }
    if (number == MOST_UNNAMED)
        return refuse(error,
                      "a rank is limited to %d pending requests without req=. If MPI_Waitsome ended them, SMPI has "
                      "left that out: record the program with `rmasim run --record`",
                      MOST_UNNAMED);
    g_array_set_size(requests, MAX(requests->len, number + 1));
    g_array_index(requests, unnamed_t, number) = request;
    command->request = (int32_t)number;
    return true;
}

void simgrid_list_request(reader_t *reader, int64_t number)
{
    g_array_index(unnamed_requests(reader), unnamed_t, number).active = false;
    g_array_append_val(reader->list, number);
}

/* SMPI fills in a receive's wildcards once it is matched. */
static bool may_become(const unnamed_t *request, envelope_key_t wanted)
{
    const envelope_key_t *own = &request->envelope;
    return request->active && own->destination == wanted.destination &&
           (own->source == ANY_PEER || own->source == wanted.source) && (own->tag == ANY_TAG || own->tag == wanted.tag);
}

/* The survey has kept a request for this wait, which now ends another in its place. */
static void release_claim(const GArray *requests, envelope_key_t wanted)
{
    unnamed_t *all = (unnamed_t *)requests->data, *oldest = NULL;
    for (guint i = 0; i < requests->len; i++)
        if (all[i].has_wait && may_become(&all[i], wanted) && (!oldest || all[i].line < oldest->line))
            oldest = &all[i];
    if (oldest)
        oldest->has_wait = false;
}

/* The oldest that fits, or NULL. */
static unnamed_t *find_request(const GArray *requests, envelope_key_t wanted)
{
    unnamed_t *all = (unnamed_t *)requests->data, *oldest = NULL;
    for (guint i = 0; i < requests->len; i++)
        if (has_envelope(&all[i], wanted) && (!oldest || all[i].line < oldest->line))
            oldest = &all[i];
    for (guint i = 0; !oldest && i < requests->len; i++)
        if (may_become(&all[i], wanted))
            oldest = &all[i];
    return oldest;
}

bool simgrid_read_wait_or_test(reader_t *reader, char **words, entry_t *entry, GError **error)
{
    int64_t values[3];
    for (int i = 0; i < 3; i++)
        if (!parse_integer(words[i], i < 2 ? "a rank" : "TAG", INT32_MIN, INT32_MAX, &values[i], error))
            return false;
    envelope_key_t spelt = envelope_of(reader->rank, values[0], values[1], values[2]);
    mentions_t *mentions = find_mentions(reader, spelt);
    if (mentions)
        mentions->count--;
    GArray *requests = unnamed_requests(reader);
    unnamed_t *request = find_request(requests, shifted(spelt, -wait_offset(reader)));
    /* A line between a rank and the next fits both ways to count. */
    if (!request && reader->is_simgrid && !reader->simgrid.waits_by_rank && !reader->simgrid.waits_by_process &&
        (request = find_request(requests, shifted(spelt, -1))))
        reader->simgrid.waits_by_process = true;

    /* SMPI never frees a request of MPI_PROC_NULL, and a guess may have given this one to a waitall. */
    bool may_be_done = reader->is_simgrid && spelt.tag != COLLECTIVE_TAG &&
                       (MIN(spelt.source, spelt.destination) < 0 || reader->simgrid.guessed.count);
    if (!request) {
        entry->command.kind = COMMAND_WAIT;
        return may_be_done ||
               refuse(error, "no request from %s to %s with tag %s is pending", words[0], words[1], words[2]);
    }
    int32_t number = (int32_t)(request - (unnamed_t *)requests->data);
    if (entry->command.kind == ENTRY_TEST) {
        request->last_test = lines_number(reader->lines);
        entry->command.request = number;
    } else {
        if (!request->has_wait)
            release_claim(requests, shifted(spelt, -wait_offset(reader)));
        simgrid_list_request(reader, number);
    }
    return true;
}

typedef struct {
    int unlikeliness;
    int64_t order, number;
} candidate_t;

static int compare_candidates(const void *left, const void *right)
{
    const candidate_t *a = left, *b = right;
    return a->unlikeliness != b->unlikeliness ? a->unlikeliness - b->unlikeliness
                                              : (a->order > b->order) - (a->order < b->order);
}

/* It leaves what a later wait needs. With more pending than it counts, it takes those that no other line may end, and
 * of them the oldest. */
void simgrid_read_waitall(reader_t *reader, int64_t count)
{
    GArray *requests = unnamed_requests(reader);
    unnamed_t *all = (unnamed_t *)requests->data;
    int64_t active = 0, untested = 0;
    for (guint i = 0; i < requests->len; i++)
        active += all[i].active;
    g_autoptr(GArray) candidates = g_array_new(FALSE, FALSE, sizeof(candidate_t));
    for (guint i = 0; i < requests->len; i++) {
        const mentions_t *mentions = find_mentions(reader, shifted(all[i].envelope, wait_offset(reader)));
        bool comes_again = mentions && mentions->count > 0;
        if (active > count && !comes_again)
            end_by_test(reader, &all[i]);
        candidate_t candidate = {all[i].last_test ? 2 : comes_again,
                                 reader->trace->waitall_takes_newest ? -all[i].line : all[i].line, i};
        if (all[i].active && !all[i].has_wait)
            g_array_append_val(candidates, candidate);
        untested += all[i].active && !all[i].last_test;
    }
    if (active > count)
        g_array_sort(candidates, compare_candidates);
    if (untested > count && count > 0)
        simgrid_note_sign(reader, &reader->simgrid.guessed, lines_number(reader->lines));
    for (guint i = 0; i < MIN(count, candidates->len); i++)
        simgrid_list_request(reader, g_array_index(candidates, candidate_t, i).number);
}

void simgrid_warn_of_requests(const reader_t *reader)
{
    trace_t *trace = reader->trace;
    const simgrid_sign_t *unawaited = &reader->simgrid.unawaited, *guessed = &reader->simgrid.guessed;
    if (unawaited->count) {
        g_autofree char *place = simgrid_place(trace, unawaited->file, unawaited->line);
        g_ptr_array_add(trace->source.caveats,
                        g_strdup_printf("The time may be too short: the trace has no wait for %" PRId64
                                        " of its requests, such as at %s, so they are waited for only at the end. SMPI "
                                        "leaves MPI_Waitsome out of its traces; `rmasim run --record` does not.",
                                        unawaited->count, place));
    }
    if (guessed->count) {
        g_autofree char *place = simgrid_place(trace, guessed->file, guessed->line);
        g_ptr_array_add(trace->source.caveats,
                        g_strdup_printf("The trace does not say which of the pending requests a waitall was for, such "
                                        "as at %s. It is taken to be for the %s that no later wait needs.",
                                        place, trace->waitall_takes_newest ? "newest" : "oldest"));
    }
    trace->has_guessed = reader->is_simgrid && guessed->count;
}
