#include "cli/blueprint.h"
#include "cli/platform.h"

static bool parse_blueprint(char **arguments, const GPtrArray *texts, blueprint_t *blueprint, GError **error)
{
    *blueprint = blueprint_defaults;
    while (blueprint_shapes[blueprint->kind] && g_strcmp0(arguments[0], blueprint_shapes[blueprint->kind]) != 0)
        blueprint->kind++;
    if (!blueprint_shapes[blueprint->kind] || arguments[1])
        return refuse(error, "platform new takes one of star, fat-tree, torus and dragonfly");
    return blueprint_parse(texts, blueprint, error) &&
           (blueprint->hosts || blueprint->sizes[0] || refuse(error, "platform new needs --hosts"));
}

bool cli_platform_new(char **argv, GError **error)
{
    g_autoptr(GOptionContext) context =
        cli_options("platform new", "star|fat-tree|torus|dragonfly", "Writes a platform that SimGrid loads too.",
                    "  rmasim platform new fat-tree --hosts 512 --taper 2 -o tree.xml\n"
                    "  rmasim platform new dragonfly --hosts 512 --cores 64 --bandwidth 200Gbps -o dragonfly.xml\n"
                    "  rmasim platform new star --hosts 4 --cores 128 --sockets 2 --numa-domains 4 -o epyc.xml\n"
                    "  rmasim platform new torus --sizes 8x8x8 -o torus.xml\n");
    g_option_context_set_strict_posix(context, FALSE);
    g_autofree char *path = NULL;
    g_autoptr(GPtrArray) texts = blueprint_add_options(context, false, &path);
    g_auto(GStrv) arguments = cli_parse(context, argv, error);
    blueprint_t blueprint;
    if (!arguments || !parse_blueprint(arguments, texts, &blueprint, error))
        return false;

    g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GString) xml = generate_platform(&blueprint, notes, error);
    return xml && blueprint_deliver(xml, path, notes, error);
}
