#include "cli/platform.h"

#include <stdio.h>

int cli_platform(int argc, char **argv)
{
    const char *action = argc > 1 ? argv[1] : "";
    if (g_str_equal(action, "--help") || g_str_equal(action, "-h")) {
        puts("Usage: rmasim platform new star|fat-tree|torus|dragonfly [OPTION...]\n"
             "       rmasim platform import FILE... [OPTION...]\n"
             "       rmasim platform check FILE|NAME [OPTION...]\n\n"
             "`new` writes a platform from a few numbers, and `import` from a cluster's own files. `check` validates\n"
             "and describes one. Each has a --help.\n\n"
             "Examples:\n"
             "  rmasim platform new fat-tree --hosts 512 --taper 2 -o tree.xml\n"
             "  rmasim platform import /etc/slurm/topology.conf -o cluster.xml\n"
             "  rmasim platform check tree.xml --route node-0,node-511");
        return EXIT_SUCCESS;
    }
    g_autoptr(GError) error = NULL;
    if (g_str_equal(action, "new"))
        cli_platform_new(argv + 1, &error);
    else if (g_str_equal(action, "import"))
        cli_platform_import(argv + 1, &error);
    else if (g_str_equal(action, "check"))
        cli_platform_check(argv + 1, &error);
    else
        (void)refuse(&error, "platform takes `new`, `import` or `check`; see `rmasim platform --help`");
    return error ? cli_fail(error) : EXIT_SUCCESS;
}
