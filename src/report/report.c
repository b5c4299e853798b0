#include "report/report.h"

#include "base/output.h"
#include "report/assumptions.h"
#include "report/document.h"
#include "report/perfetto.h"
#include "report/progress.h"
#include "report/run_page.h"
#include "report/summary.h"

struct report {
    report_request_t request;
    tally_t *tally; /* NULL if nothing is asked for */
    perfetto_t *perfetto;
    progress_t progress;
};

typedef enum { OUTPUT_JSON, OUTPUT_PAGE, OUTPUT_PERFETTO, OUTPUT_COUNT } output_t;

static const char *const output_options[OUTPUT_COUNT] = {"--json", "--html", "--perfetto"};

static const char *path_of(const report_request_t *request, output_t output)
{
    return (const char *[OUTPUT_COUNT]){request->json, request->html, request->perfetto}[output];
}

static bool spares_inputs(const report_request_t *request, const char *path, GError **error)
{
    const char *inputs[] = {request->command ? request->command[0] : NULL, request->platform, request->profile,
                            request->background};
    for (size_t i = 0; i < G_N_ELEMENTS(inputs); i++)
        if (output_replaces(path, inputs[i]) && g_file_test(path, G_FILE_TEST_EXISTS))
            return refuse(error, "cannot write %s: it is an input of this run; choose another name", path);
    return true;
}

static bool check_outputs(const report_request_t *request, GError **error)
{
    if (request->saves_timeline && !request->json)
        return refuse(error, "--timeline adds to the file of --json, which is missing; --html has the timeline anyway");
    for (output_t output = 0; output < OUTPUT_COUNT; output++) {
        const char *path = path_of(request, output);
        for (output_t other = 0; other < output; other++)
            if (output_replaces(path_of(request, other), path))
                return refuse(error, "%s and %s both name %s: give each its own file", output_options[other],
                              output_options[output], path);
        if (path && !((output == OUTPUT_PAGE ? page_check(path, error) : output_check(path, error)) &&
                      spares_inputs(request, path, error)))
            return false;
    }
    return true;
}

report_t *report_new(const report_request_t *request, job_t *job, GError **error)
{
    perfetto_t *perfetto = NULL;
    if (!check_outputs(request, error) ||
        (request->perfetto && !(perfetto = perfetto_new(job, request->perfetto, error))))
        return NULL;
    report_t *report = g_new(report_t, 1);
    *report = (report_t){.request = *request, .perfetto = perfetto};
    if (request->html || request->saves_timeline)
        report->tally = tally_new(job, DETAIL_PAGE);
    else if (request->json || perfetto || !request->quiet)
        report->tally = tally_new(job, request->json || perfetto ? DETAIL_JSON : DETAIL_SUMMARY);
    if (!request->quiet && progress_init(&report->progress, stderr, progress_wall_clock))
        job_observe(job, &report->progress.observer);
    return report;
}

void report_set_computation_digest(report_t *report, uint64_t digest)
{
    report->request.computation_digest = digest;
}

static bool write_output(const report_t *report, output_t output, const char *path, json_t *document, GError **error)
{
    if (output == OUTPUT_PAGE)
        return run_page_write(path, document, error);
    if (output == OUTPUT_PERFETTO)
        return perfetto_finish(report->perfetto, path, document, error);
    g_autoptr(json_t) saved = json_copy(document);
    if (!report->request.saves_timeline)
        json_object_del(saved, "timeline");
    return fields_write(path, saved, error);
}

static void print_summary(const report_t *report, const json_t *document)
{
    g_autofree char *summary = report->request.quiet ? NULL : summary_make(document, false);
    if (summary)
        (void)fputs(summary, stderr);
}

bool report_finish(report_t *report, GError **error)
{
    if (!report->tally)
        return true;
    tally_finish(report->tally);
    assumptions_warn(report->tally);
    g_autoptr(json_t) document = document_make(&report->request, report->tally);
    /* One output that fails does not cost the others. The summary comes last: a closed standard error is fatal. */
    bool done = true;
    for (output_t output = 0; output < OUTPUT_COUNT; output++)
        if (path_of(&report->request, output))
            done &= write_output(report, output, path_of(&report->request, output), document, done ? error : NULL);
    print_summary(report, document);
    return done;
}

char *report_partial_path(const char *path)
{
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    const char *end = name + strlen(name) - (g_str_has_suffix(name, ".gz") ? strlen(".gz") : 0);
    const char *dot = memrchr(name, '.', end - name), *ending = dot && dot > name ? dot : end;
    return g_strdup_printf("%.*s.partial%s", (int)(ending - path), path, ending);
}

bool report_finish_partial(report_t *report, cut_short_t cut, GError **error)
{
    if (!report->tally)
        return true;
    tally_finish(report->tally);
    g_autoptr(json_t) document = document_make_partial(&report->request, report->tally, cut.reason, cut.findings);
    g_autoptr(GString) written = g_string_new(NULL);
    bool done = true;
    for (output_t output = 0; output < OUTPUT_COUNT; output++) {
        const char *asked = path_of(&report->request, output);
        /* Whoever reads a pipe expects a whole report, and a pipe has no other name. */
        if (!asked || output_is_stream(asked))
            continue;
        g_autofree char *path = report_partial_path(asked);
        GError **first_error = done ? error : NULL;
        if (spares_inputs(&report->request, path, first_error) &&
            write_output(report, output, path, document, first_error))
            g_string_append_printf(written, "%s%s", written->len ? ", " : "", path);
        else
            done = false;
    }
    if (cut.prints_summary)
        print_summary(report, document);
    if (written->len)
        fprintf(stderr, "A partial report, up to this point, is in %s.\n", written->str);
    return done;
}

void report_free(report_t *report)
{
    g_clear_pointer(&report->tally, tally_free);
    g_clear_pointer(&report->perfetto, perfetto_free);
    g_free(report);
}
