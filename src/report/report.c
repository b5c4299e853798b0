#include "report/report.h"

#include "base/output.h"
#include "report/assumptions.h"
#include "report/document.h"
#include "report/progress.h"
#include "report/run_page.h"
#include "report/summary.h"

struct report {
    report_request_t request;
    tally_t *tally; /* NULL if nothing is asked for */
    progress_t progress;
};

static bool spares_inputs(const report_request_t *request, const char *path, GError **error)
{
    const char *inputs[] = {request->command ? request->command[0] : NULL, request->platform, request->profile,
                            request->background};
    for (size_t i = 0; i < G_N_ELEMENTS(inputs); i++)
        if (output_replaces(path, inputs[i]) && g_file_test(path, G_FILE_TEST_EXISTS))
            return refuse(error, "cannot write %s: it is an input of this run", path);
    return true;
}

static bool check_outputs(const report_request_t *request, GError **error)
{
    if (output_replaces(request->json, request->html))
        return refuse(error, "--json and --html both name %s", request->html);
    return (!request->json || (output_check(request->json, error) && spares_inputs(request, request->json, error))) &&
           (!request->html || (page_check(request->html, error) && spares_inputs(request, request->html, error)));
}

report_t *report_new(const report_request_t *request, job_t *job, GError **error)
{
    if (!check_outputs(request, error))
        return NULL;
    report_t *report = g_new0(report_t, 1);
    report->request = *request;
    if (request->html || request->json || !request->quiet)
        report->tally = tally_new(job, request->html ? DETAIL_PAGE : request->json ? DETAIL_JSON : DETAIL_SUMMARY);
    if (!request->quiet && progress_init(&report->progress, stderr, progress_wall_clock))
        job_observe(job, &report->progress.observer);
    return report;
}

static bool write_json(const char *path, json_t *document, GError **error)
{
    g_autoptr(json_t) saved = json_copy(document);
    json_object_del(saved, "timeline");
    return fields_write(path, saved, error);
}

bool report_finish(report_t *report, GError **error)
{
    if (!report->tally)
        return true;
    tally_finish(report->tally);
    assumptions_warn(report->tally);
    g_autoptr(json_t) document = document_make(&report->request, report->tally);
    /* One output that fails does not cost the others. The summary comes last: a closed standard error is fatal. */
    bool done = !report->request.json || write_json(report->request.json, document, error);
    if (report->request.html)
        done &= run_page_write(report->request.html, document, done ? error : NULL);
    if (!report->request.quiet) {
        g_autofree char *summary = summary_make(document);
        (void)fputs(summary, stderr);
    }
    return done;
}

void report_free(report_t *report)
{
    g_clear_pointer(&report->tally, tally_free);
    g_free(report);
}
