#include "platform/generate.h"

#include "base/units.h"
#include "platform/platform.h"

#include <math.h>

enum {
    USUAL_RADIX = 48,
    USUAL_DIMENSIONS = 3,
    MAX_FLOYD_MEMBERS = 512, /* SimGrid takes cubic time to load such a zone */
};

const blueprint_t blueprint_defaults = {.cores = 1, .speed = 10e9, .bandwidth = 12.5e9, .latency = 300e-9};

typedef struct {
    blueprint_t plan;
    GString *xml;
    char *speed, *bandwidth, *latency, *properties;
    GPtrArray *notes;
    GError **error;
} draft_t;

#define note(draft, ...) g_ptr_array_add((draft)->notes, g_strdup_printf(__VA_ARGS__))

static int divide_up(int number, int divisor)
{
    return (number + divisor - 1) / divisor;
}

static bool check_size(const draft_t *draft, double hosts, double links)
{
    if (hosts > PLATFORM_MAX_HOSTS)
        return refuse(draft->error, "%.0f hosts are more than the limit of %d", hosts, PLATFORM_MAX_HOSTS);
    return links <= PLATFORM_MAX_LINKS ||
           refuse(draft->error, "%.0f links are more than the limit of %d", links, PLATFORM_MAX_LINKS);
}

void generate_properties(GString *xml, const hardware_t *hardware)
{
    for (int property = 0; property < HARDWARE_COUNT; property++) {
        const hardware_row_t *row = &hardware_rows[property];
        g_autofree char *value = units_spell(hardware->value[property], row->unit);
        if (hardware->is_given[property])
            g_string_append_printf(xml, "    <prop id=\"" HARDWARE_PREFIX "%s\" value=\"%s\"/>\n", row->name, value);
    }
}

static char *spell_properties(const hardware_t *hardware)
{
    GString *xml = g_string_new(NULL);
    generate_properties(xml, hardware);
    return g_string_free(xml, FALSE);
}

/* `topology` is NULL for a star. SimGrid 4.1 crashes on a cluster that has one, unless a zone is around it. */
static void write_cluster(const draft_t *draft, const char *id, const char *topology, const char *parameters)
{
    g_string_append_printf(draft->xml, "<platform version=\"4.1\">%s\n",
                           topology ? "<zone id=\"site\" routing=\"Full\">" : "");
    g_string_append_printf(
        draft->xml,
        "  <cluster id=\"%s\" prefix=\"node-\" suffix=\"\" radical=\"0-%d\" core=\"%d\" speed=\"%s\"\n"
        "           bw=\"%s\" lat=\"%s\" sharing_policy=\"SPLITDUPLEX\"",
        id, draft->plan.hosts - 1, draft->plan.cores, draft->speed, draft->bandwidth, draft->latency);
    if (topology)
        g_string_append_printf(draft->xml, "\n           topology=\"%s\" topo_parameters=\"%s\"", topology, parameters);
    g_string_append_printf(draft->xml, *draft->properties ? ">\n%s  </cluster>\n" : "%s/>\n", draft->properties);
    g_string_append_printf(draft->xml, "%s</platform>\n", topology ? "</zone>" : "");
}

static bool write_star(draft_t *draft)
{
    g_string_append_printf(draft->xml, "<!-- %d hosts on one non-blocking switch. -->\n", draft->plan.hosts);
    write_cluster(draft, "star", NULL, NULL);
    return true;
}

static bool tapers_evenly(int up, double taper)
{
    return fabs(up * taper - round(up * taper)) <= 1e-6;
}

/* The links up from the smallest leaf of which `leaves` hold the hosts, or `most` if that is no smaller. */
static int shrink_leaf(int hosts, int leaves, double taper, int most)
{
    int up = 1;
    while (up < most && (!tapers_evenly(up, taper) || round(up * taper) * leaves < hosts))
        up++;
    return up;
}

/* Spines above a single leaf would carry nothing. */
static bool write_one_leaf(draft_t *draft, int down)
{
    blueprint_t *plan = &draft->plan;
    note(draft,
         "the hosts fit on one leaf, so the platform is a single switch, and --taper and --levels do nothing: %s",
         plan->radix ? "lower or leave out --radix" : "raise --hosts");
    plan->hosts = down;
    return write_star(draft);
}

/* Only the leaves taper. Above them half of a switch's ports lead down, and all of those at the top. */
static bool write_fat_tree(draft_t *draft)
{
    blueprint_t *plan = &draft->plan;
    int radix = plan->radix ? plan->radix : USUAL_RADIX;
    double taper = plan->taper > 0 ? plan->taper : 1;
    int up = (int)(radix / (1 + taper) + 1e-9);
    while (up > 0 && !tapers_evenly(up, taper))
        up--;
    if (up == 0)
        return refuse(draft->error, "a switch of %d ports cannot taper %g:1", radix, taper);
    /* Where a taper or levels are meant, a few hosts get smaller switches: two leaves, or two pods of two. */
    bool needs_spines = taper != 1 || plan->levels;
    bool shrinks = needs_spines && !plan->radix && plan->hosts <= round(up * taper);
    if (shrinks)
        up = shrink_leaf(plan->hosts, plan->levels == 3 ? 4 : 2, taper, up);
    int down = (int)round(up * taper), leaves = divide_up(plan->hosts, down);
    if (leaves == 1 && needs_spines)
        return write_one_leaf(draft, down);
    if (leaves == 1)
        note(draft, "the hosts fit on one leaf, so the spines carry nothing: lower --radix to use them");
    if (shrinks || up + down < radix)
        note(draft, "a leaf has %d host%s and %d link%s up, %s", down, down == 1 ? "" : "s", up, up == 1 ? "" : "s",
             shrinks ? "as all hosts would fit on one leaf of the usual size"
                     : "the most that its ports give at that taper");
    int levels = plan->levels ? plan->levels : 2 + (leaves > radix);
    int pods = MAX(2, divide_up(leaves, radix / 2)), pod_leaves = divide_up(leaves, pods);
    if ((levels == 2 ? leaves : pods) > radix)
        return refuse(draft->error, "%d levels of %d-port switches hold at most %d hosts: raise --radix%s", levels,
                      radix, down * radix * (levels == 2 ? 1 : radix / 2), levels == 2 ? " or --levels" : "");
    leaves = levels == 2 ? leaves : pod_leaves * pods;
    if (!check_size(draft, (double)leaves * down, (double)leaves * (down + (levels - 1) * up)))
        return false;

    plan->hosts = leaves * down;
    g_string_append_printf(draft->xml, "<!-- %d hosts: %d leaves with %d hosts and %d links up; ", plan->hosts, leaves,
                           down, up);
    if (levels == 2)
        g_string_append_printf(draft->xml, "%d spines. -->\n", up);
    else
        g_string_append_printf(draft->xml, "%d pods of %d spines; %d cores. -->\n", pods, up, up * pod_leaves);
    g_autofree char *parameters =
        levels == 2 ? g_strdup_printf("2;%d,%d;1,%d;1,1", down, leaves, up)
                    : g_strdup_printf("3;%d,%d,%d;1,%d,%d;1,1,1", down, pod_leaves, pods, up, pod_leaves);
    write_cluster(draft, "tree", "FAT_TREE", parameters);
    return true;
}

/* As near to a cube as may be, with no host to spare if some divisor allows that. */
static void choose_sizes(blueprint_t *plan)
{
    for (int i = 0, left = plan->hosts; i < plan->dimensions; i++) {
        double root = pow(left, 1.0 / (plan->dimensions - i));
        int even = (int)ceil(root - 1e-6), size = even;
        while (size <= 2 * root && left % size)
            size++;
        plan->sizes[i] = size <= 2 * root ? size : even;
        left = divide_up(left, plan->sizes[i]);
    }
}

static bool write_torus(draft_t *draft)
{
    blueprint_t *plan = &draft->plan;
    bool is_asked_for_dimensions = plan->dimensions && !plan->sizes[0];
    plan->dimensions = plan->dimensions ? plan->dimensions : USUAL_DIMENSIONS;
    if (!plan->sizes[0])
        choose_sizes(plan);
    g_autoptr(GString) parameters = g_string_new(NULL);
    double hosts = 1;
    int flat = 0;
    for (int i = 0; i < plan->dimensions; i++) {
        g_string_append_printf(parameters, i ? ",%d" : "%d", plan->sizes[i]);
        hosts *= plan->sizes[i];
        flat += plan->sizes[i] == 1;
    }
    if (hosts < plan->hosts)
        return refuse(draft->error, "a torus of %s has %.0f hosts, not %d", parameters->str, hosts, plan->hosts);
    if (!check_size(draft, hosts, hosts * plan->dimensions))
        return false;
    if (is_asked_for_dimensions && flat)
        note(draft, "the hosts fill only %d of the %d dimensions, as a torus of %s: raise --hosts",
             plan->dimensions - flat, plan->dimensions, parameters->str);
    plan->hosts = (int)hosts;
    g_string_append_printf(draft->xml, "<!-- %d hosts, each linked to its neighbours. -->\n", plan->hosts);
    write_cluster(draft, "torus", "TORUS", parameters->str);
    return true;
}

typedef struct {
    int groups, routers, hosts;    /* each is of one of the former */
    int local_width, global_width; /* parallel cables */
} dragonfly_t;

/* A balanced dragonfly gives a quarter of a router's ports to hosts, half to its group and a quarter to other groups.
 * One that is smaller than it could be keeps these shares, and so has parallel cables. */
static bool size_dragonfly(const draft_t *draft, dragonfly_t *shape)
{
    const blueprint_t *plan = &draft->plan;
    int hosts = MAX(1, (plan->radix + 1) / 4);
    while (!plan->radix && 2 * hosts * hosts * (2 * hosts * hosts + 1) < plan->hosts)
        hosts++;
    bool is_given = plan->groups && plan->routers;
    if (is_given)
        hosts = divide_up(divide_up(plan->hosts, plan->groups), plan->routers);
    int all_routers = divide_up(plan->hosts, hosts), routers = plan->routers;
    if (!routers)
        routers = plan->groups ? divide_up(all_routers, plan->groups) : MIN(2 * hosts, (int)ceil(sqrt(all_routers)));
    int groups = plan->groups ? plan->groups : MAX(2, divide_up(all_routers, routers));
    /* No group is to be filled by rounding alone. */
    if ((gint64)(groups - 1) * routers * hosts >= plan->hosts)
        hosts = divide_up(divide_up(plan->hosts, groups), routers);

    int other_groups = divide_up(groups - 1, routers); /* that one router leads to */
    int global_ports = MAX(hosts, other_groups);
    int local_ports = plan->radix ? plan->radix - hosts - global_ports : MAX(routers - 1, is_given ? 0 : 2 * hosts - 1);
    if (local_ports < routers - 1)
        return refuse(draft->error,
                      "%d groups of %d routers, each with %d hosts, need %d ports a router: raise --radix", groups,
                      routers, hosts, hosts + global_ports + routers - 1);
    *shape = (dragonfly_t){groups, routers, hosts, local_ports / MAX(routers - 1, 1), global_ports / other_groups};
    return true;
}

static void write_link(const draft_t *draft, const char *indent, const char *id, int width)
{
    g_autofree char *bandwidth = units_spell(draft->plan.bandwidth * width, UNIT_BANDWIDTH);
    g_string_append_printf(draft->xml,
                           "%s<link id=\"%s\" bandwidth=\"%s\" latency=\"%s\" sharing_policy=\"SPLITDUPLEX\"/>\n",
                           indent, id, bandwidth, draft->latency);
}

/* SimGrid wants all links before the first route, so routes are gathered in `routes`. */
static void write_local_cable(const draft_t *draft, GString *routes, const char *from, int group, int router,
                              const char *id, int width)
{
    write_link(draft, "      ", id, width);
    g_string_append_printf(routes,
                           "      <route src=\"%s\" dst=\"group %d router %d\"><link_ctn id=\"%s\" direction=\"UP\"/>"
                           "</route>\n",
                           from, group, router, id);
}

static void write_group(const draft_t *draft, const dragonfly_t *shape, int group)
{
    GString *xml = draft->xml;
    g_autoptr(GString) routes = g_string_new(NULL);
    int hosts = shape->routers * shape->hosts;
    char from[64], id[64];
    g_string_append_printf(xml, "    <zone id=\"group %d\" routing=\"%s\">\n", group,
                           hosts + shape->routers > MAX_FLOYD_MEMBERS ? "DijkstraCache" : "Floyd");
    for (int host = group * hosts; host < (group + 1) * hosts; host++) {
        g_snprintf(from, sizeof from, "node-%d", host);
        g_snprintf(id, sizeof id, "host-%d", host);
        g_string_append_printf(xml, "      <host id=\"%s\" core=\"%d\" speed=\"%s\"/>\n", from, draft->plan.cores,
                               draft->speed);
        write_local_cable(draft, routes, from, group, host % hosts / shape->hosts, id, 1);
    }
    for (int router = 0; router < shape->routers; router++) {
        g_snprintf(from, sizeof from, "group %d router %d", group, router);
        g_string_append_printf(xml, "      <router id=\"%s\"/>\n", from);
        for (int other = router + 1; other < shape->routers; other++) {
            g_snprintf(id, sizeof id, "local-%d-%d-%d", group, router, other);
            write_local_cable(draft, routes, from, group, other, id, shape->local_width);
        }
    }
    g_string_append_printf(xml, "%s    </zone>\n", routes->str);
}

/* A group's routers share out the groups that follow it, in order. */
static int gateway(const dragonfly_t *shape, int group, int other)
{
    return (other - group - 1 + shape->groups) % shape->groups * shape->routers / (shape->groups - 1);
}

static void write_global_cables(const draft_t *draft, const dragonfly_t *shape)
{
    g_autoptr(GString) routes = g_string_new(NULL);
    for (int group = 0; group < shape->groups; group++) {
        for (int other = group + 1; other < shape->groups; other++) {
            g_autofree char *id = g_strdup_printf("global-%d-%d", group, other);
            write_link(draft, "    ", id, shape->global_width);
            g_string_append_printf(routes,
                                   "    <zoneRoute src=\"group %d\" dst=\"group %d\" gw_src=\"group %d router %d\" "
                                   "gw_dst=\"group %d router %d\"><link_ctn id=\"%s\" direction=\"UP\"/></zoneRoute>\n",
                                   group, other, group, gateway(shape, group, other), other,
                                   gateway(shape, other, group), id);
        }
    }
    g_string_append(draft->xml, routes->str);
}

/* SimGrid's own dragonfly has all of a group's global links on its first chassis, and fails with many groups. So this
 * one is written out in full. */
static bool write_dragonfly(draft_t *draft)
{
    const double most_bytes_a_cable = 300;
    dragonfly_t shape;
    if (!size_dragonfly(draft, &shape))
        return false;
    double routers = (double)shape.groups * shape.routers, hosts = routers * shape.hosts;
    double cables = hosts + routers * (shape.routers - 1) / 2 + shape.groups * (shape.groups - 1.0) / 2;
    if (cables * most_bytes_a_cable > PLATFORM_MAX_FILE_BYTES)
        return refuse(draft->error, "a dragonfly of %.0f hosts has %.0f links, and a file of %d MiB holds %.0f", hosts,
                      cables, PLATFORM_MAX_FILE_BYTES >> 20, PLATFORM_MAX_FILE_BYTES / most_bytes_a_cable);

    int filled = divide_up(draft->plan.hosts, shape.routers * shape.hosts);
    if (filled < shape.groups)
        note(draft, "the first %d host%s in %d of the %d groups: raise --hosts, or lower --groups or --routers",
             draft->plan.hosts, draft->plan.hosts == 1 ? " lies" : "s lie", filled, shape.groups);
    draft->plan.hosts = (int)hosts;
    g_string_append_printf(draft->xml,
                           "<!-- %d hosts: %d groups of %d routers with %d hosts each.\n"
                           "     One link stands for the cables between two routers of a group (%d), or between two "
                           "groups (%d). -->\n"
                           "<platform version=\"4.1\">\n  <zone id=\"dragonfly\" routing=\"Full\">\n",
                           draft->plan.hosts, shape.groups, shape.routers, shape.hosts, shape.local_width,
                           shape.global_width);
    g_string_append(draft->xml, draft->properties);
    for (int group = 0; group < shape.groups; group++)
        write_group(draft, &shape, group);
    write_global_cables(draft, &shape);
    g_string_append(draft->xml, "  </zone>\n</platform>\n");
    return true;
}

bool generate_check_inside(const hardware_t *given, int cores, GPtrArray *notes, GError **error)
{
    /* Each is for traffic between two of what its count counts. */
    static const hardware_property_t needs[][2] = {{HARDWARE_NUMA_LATENCY, HARDWARE_CACHES},
                                                   {HARDWARE_SOCKET_LATENCY, HARDWARE_NUMA_DOMAINS},
                                                   {HARDWARE_CROSS_SOCKET_LATENCY, HARDWARE_SOCKETS},
                                                   {HARDWARE_SOCKET_BANDWIDTH, HARDWARE_SOCKETS}};
    hardware_t hardware = *given;
    hardware_complete(&hardware, cores);
    double caches =
        hardware.value[HARDWARE_SOCKETS] * hardware.value[HARDWARE_NUMA_DOMAINS] * hardware.value[HARDWARE_CACHES];
    if (caches > cores)
        return refuse(error, "--sockets, --numa-domains and --caches divide a host %.0f ways, but --cores is %d",
                      caches, cores);
    for (size_t i = 0; i < G_N_ELEMENTS(needs); i++)
        if (given->is_given[needs[i][0]] && hardware.value[needs[i][1]] == 1)
            g_ptr_array_add(notes, g_strdup_printf("--%s applies to no two cores while --%s is 1",
                                                   hardware_rows[needs[i][0]].name, hardware_rows[needs[i][1]].name));
    return true;
}

GString *generate_platform(const blueprint_t *blueprint, GPtrArray *notes, GError **error)
{
    static bool (*const writers[])(draft_t * draft) = {[WIRING_STAR] = write_star,
                                                       [WIRING_FAT_TREE] = write_fat_tree,
                                                       [WIRING_TORUS] = write_torus,
                                                       [WIRING_DRAGONFLY] = write_dragonfly};
    g_autoptr(GString) xml = g_string_new(GENERATE_PROLOGUE);
    g_autofree char *speed = units_spell(blueprint->speed, UNIT_SPEED);
    g_autofree char *bandwidth = units_spell(blueprint->bandwidth, UNIT_BANDWIDTH);
    g_autofree char *latency = units_spell(blueprint->latency, UNIT_TIME);
    g_autofree char *properties = spell_properties(&blueprint->hardware);
    draft_t draft = {*blueprint, xml, speed, bandwidth, latency, properties, notes, error};
    if (!generate_check_inside(&blueprint->hardware, blueprint->cores, notes, error) ||
        !writers[blueprint->kind](&draft))
        return NULL;
    if (blueprint->hosts && draft.plan.hosts != blueprint->hosts)
        note(&draft, "the platform has %d hosts, which fill the shape", draft.plan.hosts);
    if (draft.plan.hosts == 1)
        note(&draft, "one host uses no network, so --bandwidth and --latency do nothing");
    return g_steal_pointer(&xml);
}
