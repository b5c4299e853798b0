#include "base/output.h"
#include "cli/blueprint.h"
#include "cli/platform.h"
#include "platform/import/import.h"

static bool keeps_inputs(const import_request_t *request, const char *path, GError **error)
{
    for (char **file = request->files; *file; file++)
        if (output_replaces(path, *file))
            return refuse(error, "--output would replace %s: give the platform another name", *file);
    for (char **setting = request->insides; setting && *setting; setting++)
        if (strchr(*setting, '=') && output_replaces(path, strchr(*setting, '=') + 1))
            return refuse(error, "--output would replace the file of --hwloc %s: give the platform another name",
                          *setting);
    return true;
}

bool cli_platform_import(char **argv, GError **error)
{
    g_autoptr(GOptionContext) context = cli_options(
        "platform import", "FILE...",
        "Writes a platform from a cluster's own files, and says what it had to assume. A FILE is the network (Slurm's\n"
        "topology.conf or the output of ibnetdiscover), the inside of a host (hwloc's XML), or a host file.",
        "  rmasim platform import /etc/slurm/topology.conf --bandwidth 200Gbps --taper 2 -o cluster.xml\n"
        "  rmasim platform import fabric.txt node.xml --hosts 'node[001-256]' -o cluster.xml\n"
        "  rmasim platform import $PBS_NODEFILE -o job.xml\n");
    g_option_context_set_strict_posix(context, FALSE);
    g_autofree char *hosts = NULL;
    g_autofree char *routing = NULL;
    g_autofree char *path = NULL;
    g_auto(GStrv) insides = NULL;
    const GOptionEntry entries[] = {{"hosts", 0, 0, G_OPTION_ARG_FILENAME, &hosts,
                                     "Hosts to keep, such as 'node[01-64],gpu*'; default: all", "LIST"},
                                    {"hwloc", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &insides,
                                     "Take the cores and caches of the hosts in LIST from hwloc's XML in FILE",
                                     "LIST=FILE"},
                                    {"routing", 0, 0, G_OPTION_ARG_FILENAME, &routing,
                                     "OpenSM's engine for static routes: ftree (default) or minhop", "ENGINE"},
                                    {0}};
    cli_add_entries(context, entries);
    g_autoptr(GPtrArray) texts = blueprint_add_options(context, true, &path);
    g_auto(GStrv) files = cli_parse(context, argv, error);
    if (!files)
        return false;
    if (!files[0])
        return refuse(error, "platform import needs a file; see `rmasim platform import --help`");
    import_request_t request = {files, hosts, insides, routing, {.kind = WIRING_SUBNET, .latency = -1}};
    if (!blueprint_parse(texts, &request.plan, error) || !keeps_inputs(&request, path, error))
        return false;

    g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GString) xml = import_platform(&request, notes, error);
    return xml && blueprint_deliver(xml, path, notes, error);
}
