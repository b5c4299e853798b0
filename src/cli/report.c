/* `report` and `compare`, which show saved runs. */
#include "cli/cli.h"

#include "base/output.h"
#include "base/units.h"
#include "report/comparison.h"
#include "report/run_page.h"
#include "report/saved.h"
#include "report/summary.h"

#include <math.h>
#include <stdio.h>

/* Options may follow the files. Returns those, for g_strfreev, or NULL. */
static char **parse(GOptionContext *context, const GOptionEntry *entries, char **argv, guint count, const char *wanted,
                    GError **error)
{
    cli_add_entries(context, entries);
    g_option_context_set_strict_posix(context, FALSE);
    g_auto(GStrv) paths = cli_parse(context, argv, error);
    if (paths && g_strv_length(paths) != count) {
        (void)refuse(error, "%s takes %s; see `%s --help`", argv[0], wanted, g_get_prgname());
        return NULL;
    }
    return g_steal_pointer(&paths);
}

static bool check_outputs(const char *html, const char *json, char **inputs, GError **error)
{
    for (; *inputs; inputs++)
        if (output_replaces(html, *inputs) || output_replaces(json, *inputs))
            return refuse(error, "cannot write %s: it is an input, so choose another name", *inputs);
    if (output_replaces(html, json))
        return refuse(error, "--json and --html both name %s: give each its own file", html);
    return (!html || page_check(html, error)) && (!json || output_check(json, error));
}

/* Takes the text. */
static bool print(char *text, GError **error)
{
    g_autoptr(GString) content = g_string_new(text);
    g_free(text);
    return output_write("/dev/stdout", content, error);
}

int cli_report(int argc G_GNUC_UNUSED, char **argv)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *html = NULL;
    const GOptionEntry entries[] = {{"html", 0, 0, G_OPTION_ARG_FILENAME, &html,
                                     "Write the run's HTML page instead of printing its summary", "FILE"},
                                    {0}};
    g_autoptr(GOptionContext) context =
        cli_options("report", "RUN.json",
                    "Shows a run that --json has saved. Its page has the timeline if the run had --timeline.\n"
                    "The status is 124 if the report is a partial one.",
                    "  rmasim run -np 64 --json halo.json --timeline ./halo 50 pscw\n"
                    "  rmasim report halo.json\n"
                    "  rmasim report halo.json --html halo.html\n");
    g_auto(GStrv) paths = parse(context, entries, argv, 1, "one file that --json has written", &error);
    g_autoptr(json_t) document = paths && check_outputs(html, NULL, paths, &error) ? saved_read(*paths, &error) : NULL;
    if (!document || !(html ? run_page_write(html, document, &error) : print(summary_make(document, true), &error)))
        return cli_fail(error);
    if (!field(document, "partial"))
        return EXIT_SUCCESS;
    fprintf(stderr, "rmasim: %s is a partial report, of a run that did not end\n", *paths);
    return STATUS_STUCK;
}

static bool parse_limit(const char *text, double *limit_p, GError **error)
{
    if (!text)
        return true;
    g_autofree char *number = g_strndup(text, strlen(text) - g_str_has_suffix(text, "%"));
    double percent;
    if (!units_parse(number, UNIT_NONE, &percent, NULL))
        return refuse(error, "--fail-above: \"%s\" is not a percentage such as 5%% or 0.5%%", text);
    *limit_p = percent / 100;
    return true;
}

static json_t *read_whole(const char *path, GError **error)
{
    g_autoptr(json_t) document = saved_read(path, error);
    if (!field(document, "partial"))
        return g_steal_pointer(&document);
    (void)refuse(error, "%s is a partial report, of a run that did not end, so it has no time to compare", path);
    return NULL;
}

int cli_compare(int argc G_GNUC_UNUSED, char **argv)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *html = NULL, *json = NULL, *percent = NULL;
    const GOptionEntry entries[] = {
        {"fail-above", 0, 0, G_OPTION_ARG_FILENAME, &percent,
         "End with status 1 if run B is slower than run A by more than this percentage", "P%"},
        {"html", 0, 0, G_OPTION_ARG_FILENAME, &html, "Write an HTML page with every change", "FILE"},
        {"json", 0, 0, G_OPTION_ARG_FILENAME, &json, "Write every change as JSON", "FILE"},
        {0}};
    g_autoptr(GOptionContext) context =
        cli_options("compare", "A.json B.json",
                    "Says what changed from one saved run to another, by part and by call site, and whether that is\n"
                    "significant.",
                    "  rmasim compare before.json after.json\n"
                    "  rmasim compare --fail-above 5% --html change.html main.json branch.json\n");
    double limit = NAN;
    g_auto(GStrv) paths = parse(context, entries, argv, 2, "two files that --json has written", &error);
    if (!paths || !parse_limit(percent, &limit, &error) || !check_outputs(html, json, paths, &error))
        return cli_fail(error);
    g_autoptr(json_t) a = read_whole(paths[0], &error), b = a ? read_whole(paths[1], &error) : NULL;
    if (!b)
        return cli_fail(error);
    g_autoptr(json_t) comparison = comparison_make((compared_t){paths[0], a}, (compared_t){paths[1], b}, limit);
    /* JSON on the standard output is for another program to read. */
    if ((json && !fields_write(json, comparison, &error)) ||
        (html && !comparison_write_page(html, comparison, &error)) ||
        (g_strcmp0(json, "/dev/stdout") != 0 && !print(comparison_text(comparison), &error)))
        return cli_fail(error);
    if (!field_is_true(comparison, "fails"))
        return EXIT_SUCCESS;
    fprintf(stderr, "rmasim: B is slower than A by more than the limit of %g %%%s\n", 100 * limit,
            json_is_false(field(comparison, "significant")) ? ", though noise can explain that" : "");
    return EXIT_FAILURE;
}
