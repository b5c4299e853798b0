#include "base/output.h"
#include "base/shipped.h"
#include "cli/options.h"
#include "cli/platform.h"
#include "engine/world.h"
#include "network/describe.h"

#include <glib/gstdio.h>
#include <stdio.h>

enum { MAX_DRAWN_EDGES = 4096 }; /* Graphviz takes minutes over more */

static int find_host(const topology_t *topology, const char *name, size_t length)
{
    int count;
    const host_t *hosts = topology_hosts(topology, &count);
    for (int i = 0; i < count; i++)
        if (strncmp(hosts[i].name, name, length) == 0 && !hosts[i].name[length])
            return i;
    return -1;
}

static bool add_route(topology_t *topology, const changes_t *changes, const char *pair, GString *text, GError **error)
{
    /* A host's own name may hold a comma. */
    for (const char *comma = pair; (comma = strchr(comma, ',')); comma++) {
        int source = find_host(topology, pair, comma - pair);
        int destination = find_host(topology, comma + 1, strlen(comma + 1));
        if (source >= 0 && destination >= 0 && source != destination)
            return describe_route(topology, changes, source, destination, text, error);
    }
    return refuse(error, "--route %s: expected two different hosts of the platform, with a comma between them", pair);
}

static bool run_graphviz(const char *format, const char *input, const char *output, GError **error)
{
    const char *command[] = {"dot", "-T", format, "-o", output, input, NULL};
    g_autofree char *complaint = NULL;
    int status;
    if (!g_spawn_sync(NULL, (char **)command, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, NULL, &complaint, &status, NULL))
        return refuse(error, "--draw needs Graphviz's dot: install the package graphviz, or write a .dot file");
    complaint[strcspn(complaint, "\n")] = '\0';
    return status == 0 || refuse(error, "--draw: dot failed: %s", complaint);
}

/* Replaces the graph with its picture. */
static bool render(GString *graph, const char *format, GError **error)
{
    g_autofree char *folder = g_dir_make_tmp("rmasim-XXXXXX", error);
    if (!folder)
        return false;
    g_autofree char *input = g_build_filename(folder, "graph", NULL);
    g_autofree char *output = g_build_filename(folder, "picture", NULL);
    g_autofree char *picture = NULL;
    gsize length;
    bool done = output_write(input, graph, error) && run_graphviz(format, input, output, error) &&
                g_file_get_contents(output, &picture, &length, error);
    if (done)
        g_string_append_len(g_string_truncate(graph, 0), picture, (gssize)length);
    g_unlink(output);
    g_unlink(input);
    g_rmdir(folder);
    return done;
}

static bool draw(topology_t *topology, const char *path, GError **error)
{
    const char *format = strrchr(path, '.') ? strrchr(path, '.') + 1 : "";
    if (!g_strv_contains((const char *[]){"svg", "png", "pdf", "dot", NULL}, format))
        return refuse(error, "--draw %s: the name must end in .svg, .png, .pdf or .dot", path);
    g_autoptr(GString) graph = g_string_new(NULL);
    int edges = describe_graph(topology, graph);
    if (g_str_equal(format, "dot"))
        return output_write(path, graph, error);
    if (edges > MAX_DRAWN_EDGES)
        return refuse(error, "--draw: %d lines are more than the limit of %d for a picture: write a .dot file", edges,
                      MAX_DRAWN_EDGES);
    return render(graph, format, error) && output_write(path, graph, error);
}

static changes_t *load_changes(topology_t *topology, char **settings, GError **error)
{
    profile_t profile;
    g_autoptr(GPtrArray) overrides = g_ptr_array_new_with_free_func(g_free);
    if (!options_load_profile(&profile, "ideal", settings, overrides, error))
        return NULL;
    g_ptr_array_add(overrides, NULL);
    changes_request_t request = world_changes(&profile, (char **)overrides->pdata);
    return changes_new(topology, &request, error);
}

bool cli_platform_check(char **argv, GError **error)
{
    g_autoptr(GOptionContext) context =
        cli_options("platform check", "FILE|NAME", "Validates a platform, and describes it.",
                    "  rmasim platform check fat-tree --route node-0,node-1023\n"
                    "  rmasim platform check fat-tree --set tier.2.bandwidth-scale=0.5 --draw tree.svg\n");
    g_option_context_set_strict_posix(context, FALSE);
    g_auto(GStrv) routes = NULL;
    g_auto(GStrv) settings = NULL;
    g_autofree char *picture = NULL;
    gboolean lists_links = FALSE;
    const GOptionEntry entries[] = {
        {"route", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &routes, "Show the static route between two hosts", "FROM,TO"},
        {"links", 0, 0, G_OPTION_ARG_NONE, &lists_links, "List every link, with the names that --set takes", NULL},
        {"draw", 0, 0, G_OPTION_ARG_FILENAME, &picture, "Draw the platform, as .svg, .png, .pdf or .dot", "FILE"},
        {"set", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &settings,
         "Change a part of the platform before the check, as --set does for a run", "KEY=VALUE"},
        {0}};
    cli_add_entries(context, entries);
    g_auto(GStrv) names = cli_parse(context, argv, error);
    if (!names)
        return false;
    if (g_strv_length(names) != 1)
        return refuse(error, "platform check takes one file or name; see `rmasim platform check --help`");

    g_autofree char *shipped = installation_data_path("platforms");
    g_autofree char *path = shipped_find("platform", names[0], NULL, shipped, ".xml", error);
    g_autoptr(topology_t) topology = path ? topology_load(path, error) : NULL;
    g_autoptr(changes_t) changes = topology ? load_changes(topology, settings, error) : NULL;
    if (!changes)
        return false;
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GError) missing_route = NULL;
    describe_platform(topology, changes, text, &missing_route);
    for (char **pair = routes; pair && *pair; pair++)
        if (!add_route(topology, changes, *pair, text, error))
            return false;
    if (lists_links)
        describe_links(topology, changes, text);
    if (picture && !draw(topology, picture, error))
        return false;
    fputs(text->str, stdout);
    if (!missing_route)
        return true;
    fflush(stdout);
    g_propagate_error(error, g_steal_pointer(&missing_route));
    return false;
}
