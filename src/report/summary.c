#include "report/summary.h"

#include "analysis/races/races.h"
#include "report/costs.h"

#include <math.h>

enum { SHOWN_COSTS = 3, SHOWN_CALLS = 6, SHOWN_SHARED_LINKS = 3, SHOWN_CRITICAL_PARTS = 4 };

void summary_add_line(GString *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *raw = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *line = g_utf8_make_valid(raw, -1);
    for (const char *at = line; *at; at = g_utf8_next_char(at))
        g_string_append_unichar(text, g_unichar_iscntrl(g_utf8_get_char(at)) ? '?' : g_utf8_get_char(at));
    g_string_append_c(text, '\n');
}

/* Such as "3 ranks". */
static unit_text_t counted(double count, const char *noun)
{
    unit_text_t result;
    g_snprintf(result.text, sizeof result.text, "%.0f %s%s", count, noun, count == 1 ? "" : "s");
    return result;
}

static unit_text_t size_text(const json_t *object, const char *path)
{
    return units_format(field_number(object, path), UNIT_SIZE);
}

/* With no more digits than the uncertainty supports. That keeps one digit itself, or two if the first is 1 or 2. */
static unit_text_t rounded_time(const json_t *document, const char *path)
{
    double seconds = field_number(document, path), doubt = field_number(document, "uncertainty_seconds");
    double step = doubt > 0 ? pow(10, floor(log10(doubt / 3))) : 0;
    return units_format(step > 0 ? round(seconds / step) * step : seconds, UNIT_TIME);
}

static double time_in_mpi(const json_t *document)
{
    return field_number(document, "time.software") + field_number(document, "time.transfer") +
           field_number(document, "time.waiting");
}

static double all_time(const json_t *document)
{
    return field_number(document, "time.computation") + time_in_mpi(document);
}

static unit_text_t share_of_all(const json_t *document, double seconds)
{
    return costs_percent(all_time(document) > 0 ? seconds / all_time(document) : 0);
}

static void add_headline(GString *text, const json_t *document)
{
    double ranks = field_number(document, "ranks"), region_ranks = field_number(document, "region.ranks");
    double doubt = field_number(document, "uncertainty_seconds");
    summary_add_line(text, "rmasim: predicted time %s, for %s on %s", rounded_time(document, "simulated_seconds").text,
                     counted(ranks, "rank").text, counted(field_number(document, "hosts"), "host").text);
    if (doubt > 0)
        summary_add_line(text, "  The uncertainty is %s, or %s, from measuring computation on this machine.",
                         rounded_time(document, "uncertainty_seconds").text,
                         costs_percent(doubt / field_number(document, "simulated_seconds")).text);
    if (!field(document, "region"))
        return;
    g_autofree char *some = g_strdup_printf(" on %.0f of the ranks", region_ranks);
    summary_add_line(text, "  This covers only the region that MPI_Pcontrol marks%s. The whole run takes %s.",
                     region_ranks < ranks ? some : "", rounded_time(document, "whole_run_seconds").text);
}

/* It must not look like a prediction, to a reader or to grep. */
static void add_partial_headline(GString *text, const json_t *document, bool with_findings)
{
    summary_add_line(text, "PARTIAL REPORT: the run of %s stopped at %s of simulated time, before its end.",
                     counted(field_number(document, "ranks"), "rank").text,
                     units_format(field_number(document, "partial.seconds"), UNIT_TIME).text);
    if (field(document, "region"))
        summary_add_line(text, "  The figures cover only the region that MPI_Pcontrol marks.");
    if (!with_findings)
        return;
    g_auto(GStrv) findings = field_texts(document, "partial.findings");
    summary_add_line(text, "  Cause: %s", field_text(document, "partial.reason"));
    for (char **finding = findings; *finding; finding++)
        summary_add_line(text, "    %s", *finding);
}

static void add_costs(GString *text, const json_t *costs)
{
    bool has_address = false;
    for (size_t i = 0; i < MIN(json_array_size(costs), SHOWN_COSTS); i++) {
        const char *sentence = field_text(json_array_get(costs, i), "sentence");
        const char *remedy = field_text(json_array_get(costs, i), "remedy");
        summary_add_line(text, "  * %s", sentence);
        bool repeats = false;
        for (size_t before = 0; before < i; before++)
            repeats |= g_str_equal(field_text(json_array_get(costs, before), "remedy"), remedy);
        if (*remedy && !repeats)
            summary_add_line(text, "    %s", remedy);
        has_address |= strstr(sentence, "+0x") != NULL;
    }
    if (has_address)
        summary_add_line(text, "  Addresses stand for source lines in code that was compiled without -g.");
}

static void add_call(GString *text, const json_t *document, const char *name, const char *count, double seconds)
{
    double ranks = field_counted_ranks(document);
    summary_add_line(text, "  %-26s %12s %12s %8s", name, count, units_format(seconds / ranks, UNIT_TIME).text,
                     share_of_all(document, seconds).text);
}

static void add_calls(GString *text, const json_t *document)
{
    const json_t *calls = field(document, "calls");
    if (time_in_mpi(document) <= 0)
        return;
    g_string_append_c(text, '\n');
    summary_add_line(text, "  %-26s %12s %12s %8s", "Time in MPI", "calls", "per rank", "share");
    double others = 0;
    for (size_t i = 0; i < json_array_size(calls); i++) {
        const json_t *call = json_array_get(calls, i);
        double count = field_number(call, "count"), seconds = field_number(call, "seconds");
        g_autofree char *count_text = g_strdup_printf("%.0f%s", count, field_is_true(call, "polled") ? "+" : "");
        if (i >= SHOWN_CALLS)
            others += seconds;
        else if (seconds > 0)
            add_call(text, document, field_text(call, "call"), count > 0 ? count_text : "polls", seconds);
    }
    if (others > 0)
        add_call(text, document, "others", "", others);
}

static void add_time(GString *text, const json_t *document)
{
    if (all_time(document) > 0)
        summary_add_line(text, "  Time       computation %s, MPI software %s, transfer %s, waiting %s",
                         share_of_all(document, field_number(document, "time.computation")).text,
                         share_of_all(document, field_number(document, "time.software")).text,
                         share_of_all(document, field_number(document, "time.transfer")).text,
                         share_of_all(document, field_number(document, "time.waiting")).text);
}

static void add_critical_path(GString *text, const json_t *path)
{
    double length = field_number(path, "seconds");
    g_autoptr(json_t) parts = json_copy(field(path, "parts"));
    g_autoptr(GString) shares = g_string_new(NULL);
    for (int shown = 0; length > 0 && shown < SHOWN_CRITICAL_PARTS; shown++) {
        const char *name, *largest = NULL;
        json_t *seconds;
        json_object_foreach(parts, name, seconds)
        {
            if (!largest || json_number_value(seconds) > field_number(parts, largest))
                largest = name;
        }
        if (!largest || field_number(parts, largest) < 0.0005 * length)
            break;
        g_string_append_printf(shares, "%s%s %s", shown ? ", " : "",
                               g_str_equal(largest, "software") ? "MPI software" : largest,
                               costs_percent(field_number(parts, largest) / length).text);
        json_object_del(parts, largest);
    }
    if (shares->len)
        summary_add_line(text, "  Critical   %s", shares->str);
}

static void add_sensitivity(GString *text, const json_t *sensitivity, const json_t *path)
{
    static const char *const names[] = {"latency", "bandwidth", "computation"};
    g_auto(GStrv) unsure = field_texts(sensitivity, "unsure");
    g_autoptr(GString) list = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        double value = field_number(sensitivity, names[i]);
        if (field(sensitivity, names[i]))
            g_string_append_printf(list, "%sto %s %.2f%s", list->len ? ", " : "", names[i],
                                   fabs(value) < 0.005 ? 0 : value,
                                   g_strv_contains((const char *const *)unsure, names[i]) ? " (unsure)" : "");
    }
    if (!list->len)
        return;
    /* The line above counts sleeps as computation. */
    double asleep = field_number(path, "sleep_seconds"), length = field_number(path, "seconds");
    if (length > 0 && asleep >= 0.005 * length)
        g_string_append_printf(list, ", which leaves out the path's %s of sleep", costs_percent(asleep / length).text);
    summary_add_line(text, "  Sensitive  %s", list->str);
}

static void add_operations(GString *text, json_t *operations)
{
    g_autoptr(GString) kinds = g_string_new(NULL);
    double count = 0, bytes = 0;
    for (const operation_name_t *named = tally_operation_names; named->name; named++) {
        const json_t *volume = field(operations, named->name);
        if (field_number(volume, "count") > 0)
            g_string_append_printf(kinds, "%s %.0f %s", count > 0 ? "," : ":", field_number(volume, "count"),
                                   named->name);
        count += field_number(volume, "count");
        bytes += field_number(volume, "bytes");
    }
    summary_add_line(text, "  One-sided  %s with %s%s", counted(count, "operation").text,
                     units_format(bytes, UNIT_SIZE).text, kinds->str);
}

static void add_files(GString *text, const json_t *document)
{
    const json_t *calls = field(document, "calls");
    double reads = field_number(document, "files.read.count"), writes = field_number(document, "files.write.count");
    bool are_used = reads + writes > 0;
    for (size_t i = 0; i < json_array_size(calls); i++)
        are_used |= g_str_has_prefix(field_text(json_array_get(calls, i), "call"), "MPI_File_");
    if (are_used && field(document, "files"))
        summary_add_line(text, "  Files      %s with %s, %s with %s; waiting for storage takes %s",
                         counted(reads, "read").text, size_text(document, "files.read.bytes").text,
                         counted(writes, "write").text, size_text(document, "files.write.bytes").text,
                         share_of_all(document, field_number(document, "waits.storage")).text);
}

static void add_background(GString *text, const json_t *document)
{
    const json_t *links = field(document, "links");
    double shared = field_number(document, "network.links_shared");
    summary_add_line(text, "  Background %s: %s shared", field_text(document, "background"),
                     shared > 0 ? counted(shared, "link").text : "no link");
    for (size_t i = 0, shown = 0; i < json_array_size(links) && shown < SHOWN_SHARED_LINKS; i++) {
        const json_t *link = json_array_get(links, i);
        if (field_number(link, "bytes") == 0 || field_number(link, "background_bytes") == 0)
            continue;
        summary_add_line(text, "             %s: this job %s of the time, the background %s", field_text(link, "name"),
                         costs_percent(field_number(link, "load")).text,
                         costs_percent(field_number(link, "background_load")).text);
        shown++;
    }
}

static void add_network(GString *text, const json_t *document)
{
    const json_t *link = json_array_get(field(document, "links"), 0);
    g_autofree char *busiest =
        g_strdup_printf("; the busiest link, \"%s\", is in use %s of the time", field_text(link, "name"),
                        costs_percent(field_number(link, "load") + field_number(link, "background_load")).text);
    summary_add_line(text, "  Network    %s with %s%s",
                     counted(field_number(document, "network.messages"), "message").text,
                     size_text(document, "network.bytes").text, link ? busiest : "");
    if (field(document, "background"))
        add_background(text, document);
}

static void add_sentences(GString *text, const char *title, const json_t *document, const char *path)
{
    g_auto(GStrv) sentences = field_texts(document, path);
    for (char **sentence = sentences; *sentence; sentence++)
        summary_add_line(text, "  %-10s %s", title, *sentence);
}

static void add_setup(GString *text, const json_t *document)
{
    const json_t *values = field(document, "profile_values");
    const char *model = json_string_value(json_object_get(values, "net.model"));
    const char *routing = json_string_value(json_object_get(values, "net.routing"));
    g_auto(GStrv) settings = field_texts(document, "settings");
    g_autofree char *joined = g_strjoinv(", ", settings);
    summary_add_line(text, "  Platform   %s; %s model, %s routing",
                     field(document, "platform") ? field_text(document, "platform") : "the built-in star",
                     model ? model : "unknown", routing ? routing : "unknown");
    summary_add_line(text, "  Profile    %s%s%s%s", field_text(document, "profile"), *settings ? " with " : "", joined,
                     g_str_equal(field_text(document, "compute"), "none") ? "; computation is not measured" : "");
}

static void add_races(GString *text, const json_t *races)
{
    g_autoptr(GString) list = races_word_list(races);
    g_auto(GStrv) lines = g_strsplit(list->len ? list->str : " ", "\n", 0);
    for (char **line = lines; *line; line++)
        summary_add_line(text, "%s", g_strchomp(*line));
    summary_add_line(text, "rmasim: the race check found %s.",
                     json_array_size(races) ? counted((double)json_array_size(races), "race").text : "no race");
}

char *summary_make(const json_t *document, bool is_saved)
{
    GString *text = g_string_new(NULL);
    if (field(document, "partial"))
        add_partial_headline(text, document, is_saved);
    else
        add_headline(text, document);
    add_costs(text, field(document, "costs"));
    add_calls(text, document);
    g_string_append_c(text, '\n');
    add_time(text, document);
    add_critical_path(text, field(document, "critical_path"));
    if (json_is_null(json_object_get(document, "critical_path")))
        summary_add_line(
            text, "  Critical   A run this long needs --json or --html for its critical path and sensitivities.");
    add_sensitivity(text, field(document, "sensitivity"), field(document, "critical_path"));
    add_operations(text, field(document, "operations"));
    add_files(text, document);
    add_network(text, document);
    add_setup(text, document);
    add_sentences(text, "Basis", document, "assumptions");
    add_sentences(text, "Note", document, "caveats");
    if (is_saved && field(document, "races"))
        add_races(text, field(document, "races"));
    return g_string_free(text, FALSE);
}
