/* A trace of either format, replayed. A line that begins with `*` is given to three ranks, so that one change reaches
 * all members of a collective. After form feeds come the files "a" and "b", for SimGrid's list to name. */
#include "fuzz.h"
#include "job.h"

#include "trace/replay/trace.h"

enum { COPIES = 3, MOST_RANKS = 16 };

static const char *write_expanded(const char *name, const char *text)
{
    g_autoptr(GString) expanded = g_string_new(NULL);
    for (int length; *text; text += length) {
        length = (int)strcspn(text, "\n");
        length += text[length] == '\n';
        for (int rank = 0; *text == '*' && rank < COPIES; rank++)
            g_string_append_printf(expanded, "%d%.*s", rank, length - 1, text + 1);
        if (*text != '*')
            g_string_append_len(expanded, text, length);
    }
    return fuzz_file(name, expanded->str, expanded->len);
}

static source_t *connect_once(void *trace, const job_setup_t *setup)
{
    return trace_source(trace, setup, false);
}

static source_t *connect_looping(void *trace, const job_setup_t *setup)
{
    return trace_source(trace, setup, true);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *input = g_strdup_printf("%.*s\f\f", (int)size, size ? (const char *)data : "");
    g_auto(GStrv) parts = g_strsplit(input, "\f", 4);
    write_expanded("a", parts[1]);
    write_expanded("b", parts[2]);
    GError *error = NULL;
    g_autoptr(trace_t) trace = trace_open(write_expanded("trace", parts[0]), &error);
    if (fuzz_outcome(trace, &error) && trace_ranks(trace) <= MOST_RANKS)
        fuzz_job(input, trace_ranks(trace), strstr(input, "#loop") ? connect_looping : connect_once, trace);
    return 0;
}
