#include "report/report.h"

#include "base/units.h"
#include "channel/calls.h"
#include "engine/actor.h"

#include <inttypes.h>
#include <jansson.h>
#include <stdio.h>

struct report {
    observer_t observer;
    report_request_t request;
    job_t *job;
    double computation, software, transfer, waiting, waits[WAIT_COUNT], by_call[CALL_COUNT]; /* seconds */
    int64_t operations, bytes;
};

static void command_done(observer_t *observer, const record_t *record)
{
    report_t *report = (report_t *)observer;
    const command_t *command = &record->order->command;
    if (report->job->actors[record->rank].finalized && command->kind != COMMAND_FINALIZE)
        return;
    report->computation += simtime_to_seconds(record->computed + (record->outside ? record->ended - record->began : 0));
    if (record->outside)
        return;
    report->software += simtime_to_seconds(record->software);
    report->transfer += simtime_to_seconds(record->transfer);
    report->waiting += simtime_to_seconds(record->waited);
    for (int cause = 0; record->waited && cause < WAIT_COUNT; cause++)
        report->waits[cause] += simtime_to_seconds(record->waits[cause]);
    report->by_call[command->call] += simtime_to_seconds(record->ended - record->began);
    if (command_is_operation(command->kind)) {
        report->operations++;
        report->bytes += command->bytes;
    }
}

report_t *report_new(const report_request_t *request, job_t *job, GError **error)
{
    if (request->html) {
        (void)refuse(error, "--html is not available yet");
        return NULL;
    }
    report_t *report = g_new0(report_t, 1);
    *report = (report_t){.observer.command_done = command_done, .request = *request, .job = job};
    job_observe(job, &report->observer);
    return report;
}

static void print_summary(const report_t *report)
{
    const job_t *job = report->job;
    fprintf(stderr, "rmasim: predicted time %s on %d ranks\n",
            units_format(simtime_to_seconds(job->finish), UNIT_TIME).text, job->setup.ranks);
    for (int call = 1; call < CALL_COUNT; call++)
        if (report->by_call[call] > 0)
            fprintf(stderr, "  %-24s %s a rank\n", call_name(call),
                    units_format(report->by_call[call] / job->setup.ranks, UNIT_TIME).text);
    fprintf(stderr, "  %" PRId64 " one-sided operations, %s\n  platform %s, profile %s, %s model, %s routing\n",
            report->operations, units_format((double)report->bytes, UNIT_SIZE).text,
            report->request.platform ? report->request.platform : "built in", report->request.profile,
            job->profile->net_model == NETWORK_FLOW ? "flow" : "packet",
            job->profile->net_routing == ROUTING_ADAPTIVE ? "adaptive" : "static");
    const GPtrArray *caveats = job->setup.source->caveats;
    for (guint i = 0; caveats && i < caveats->len; i++)
        fprintf(stderr, "  %s\n", (const char *)caveats->pdata[i]);
}

static bool write_json(const report_t *report, GError **error)
{
#define WAIT_NAME(constant, name) name,
    static const char *const names[] = {WAITS(WAIT_NAME)};
    json_t *waits = json_object();
    for (int cause = 0; cause < WAIT_COUNT; cause++)
        json_object_set_new(waits, names[cause], json_real(report->waits[cause]));
    json_t *root =
        json_pack("{si si sf s{sf sf sf sf} so}", "format", 1, "ranks", report->job->setup.ranks, "simulated_seconds",
                  simtime_to_seconds(report->job->finish), "time", "computation", report->computation, "software",
                  report->software, "transfer", report->transfer, "waiting", report->waiting, "waits", waits);
    int failed = json_dump_file(root, report->request.json, JSON_INDENT(1) | JSON_REAL_PRECISION(15));
    json_decref(root);
    return !failed || refuse(error, "%s: cannot write it", report->request.json);
}

bool report_finish(report_t *report, GError **error)
{
    if (!report->request.quiet)
        print_summary(report);
    return !report->request.json || write_json(report, error);
}

void report_free(report_t *report)
{
    g_free(report);
}
