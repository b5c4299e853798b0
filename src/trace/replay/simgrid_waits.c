/* Which requests have a wait line of their own. A waitall also counts MPI_REQUEST_NULL, and a test does not say whether
 * it succeeded, so neither may end such a request.
 *
 * The survey numbers the starts of each envelope, and each wait claims the newest one that is unclaimed. It does so for
 * both ways in which waits may count ranks, as only its end tells which is right. */
#include "trace/replay/simgrid.h"

typedef struct {
    int64_t first, end;
} span_t;

typedef struct {
    envelope_key_t envelope;
    int64_t surveyed, parsed; /* counts */
    int64_t latest;           /* of all starts in the survey, the number of this envelope's last */
    GArray *unclaimed;        /* of span_t, rising */
    guint passed;             /* spans that the parse has left behind */
} starts_t;

static span_t *last_span(const starts_t *starts)
{
    return starts && starts->unclaimed->len ? &g_array_index(starts->unclaimed, span_t, starts->unclaimed->len - 1)
                                            : NULL;
}

static starts_t *find_starts(const reader_t *reader, int offset, envelope_key_t envelope)
{
    return reader->simgrid.starts[offset] ? g_hash_table_lookup(reader->simgrid.starts[offset], &envelope) : NULL;
}

void simgrid_survey_start(reader_t *reader, envelope_key_t envelope)
{
    reader->simgrid.start_count++;
    for (size_t offset = 0; offset < G_N_ELEMENTS(reader->simgrid.starts); offset++) {
        if (!reader->simgrid.starts[offset])
            reader->simgrid.starts[offset] = simgrid_table_new();
        starts_t *starts = simgrid_table_get(reader->simgrid.starts[offset], envelope, sizeof(starts_t));
        if (!starts->unclaimed)
            starts->unclaimed = g_array_new(FALSE, FALSE, sizeof(span_t));
        span_t *last = last_span(starts), span = {starts->surveyed, starts->surveyed + 1};
        if (last && last->end == span.first)
            last->end = span.end;
        else
            g_array_append_val(starts->unclaimed, span);
        starts->surveyed++;
        starts->latest = reader->simgrid.start_count;
    }
}

void simgrid_survey_wait(reader_t *reader, int offset, envelope_key_t envelope)
{
    starts_t *newest = NULL;
    /* SMPI fills in a receive's wildcards once it is matched. */
    for (int wildcards = 0; wildcards < 4; wildcards++) {
        envelope_key_t started = envelope;
        started.source = wildcards & 1 ? ANY_PEER : envelope.source;
        started.tag = wildcards & 2 ? ANY_TAG : envelope.tag;
        starts_t *starts = find_starts(reader, offset, started);
        if (last_span(starts) && (!newest || starts->latest > newest->latest))
            newest = starts;
    }
    span_t *last = last_span(newest);
    if (last && --last->end == last->first)
        g_array_set_size(newest->unclaimed, newest->unclaimed->len - 1);
}

static bool next_is_claimed(starts_t *starts)
{
    if (!starts)
        return false;
    int64_t number = starts->parsed++;
    for (; starts->passed < starts->unclaimed->len; starts->passed++) {
        const span_t *span = &g_array_index(starts->unclaimed, span_t, starts->passed);
        if (number < span->end)
            return number < span->first;
    }
    return number < starts->surveyed;
}

bool simgrid_start_has_wait(const reader_t *reader, int offset, envelope_key_t envelope)
{
    bool by_rank = next_is_claimed(find_starts(reader, 0, envelope));
    bool by_process = next_is_claimed(find_starts(reader, 1, envelope));
    return offset ? by_process : by_rank;
}

static void clear_starts(void *starts, void *value G_GNUC_UNUSED, void *data G_GNUC_UNUSED)
{
    g_array_unref(((starts_t *)starts)->unclaimed);
}

void simgrid_clear_survey(reader_t *reader)
{
    g_clear_pointer(&reader->simgrid.mentions, g_hash_table_unref);
    for (size_t offset = 0; offset < G_N_ELEMENTS(reader->simgrid.starts); offset++) {
        if (reader->simgrid.starts[offset])
            g_hash_table_foreach(reader->simgrid.starts[offset], clear_starts, NULL);
        g_clear_pointer(&reader->simgrid.starts[offset], g_hash_table_unref);
    }
}
