#include "report/report.h"

#include "base/output.h"
#include "base/words.h"
#include "report/assumptions.h"
#include "report/document.h"
#include "report/progress.h"
#include "report/summary.h"

static const char script[] = {
#include "src/report/report.js.inc"
};
static const char timeline_script[] = {
#include "src/report/timeline.js.inc"
};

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

static int append_text(const char *text, size_t length, void *string)
{
    g_string_append_len(string, text, (gssize)length);
    return 0;
}

static bool write_json(const report_t *report, GError **error)
{
    g_autoptr(json_t) document = document_make(&report->request, report->tally, DETAIL_JSON);
    g_autoptr(GString) text = g_string_new(NULL);
    json_dump_callback(document, append_text, text, JSON_INDENT(1) | JSON_REAL_PRECISION(15));
    return output_write(report->request.json, g_string_append_c(text, '\n'), error);
}

static bool write_page(const report_t *report, GError **error)
{
    g_autoptr(json_t) document = document_make(&report->request, report->tally, DETAIL_PAGE);
    g_autofree char *command = words_quote(report->request.command);
    json_object_set_new(document, "command_line", page_text(command));
    g_autofree char *title = g_strconcat(command, " - rmasim", NULL);
    g_autofree char *scripts = g_strconcat(timeline_script, script, NULL);
    return page_write(report->request.html, title, scripts, document, error);
}

bool report_finish(report_t *report, GError **error)
{
    if (!report->tally)
        return true;
    tally_finish(report->tally);
    assumptions_warn(report->tally);
    /* One output that fails does not cost the others. The summary comes last: a closed standard error is fatal. */
    bool done = !report->request.json || write_json(report, error);
    if (report->request.html)
        done &= write_page(report, done ? error : NULL);
    if (!report->request.quiet) {
        g_autofree char *summary = summary_make(&report->request, report->tally);
        (void)fputs(summary, stderr);
    }
    return done;
}

void report_free(report_t *report)
{
    g_clear_pointer(&report->tally, tally_free);
    g_free(report);
}
