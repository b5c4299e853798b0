/* Writes a survey as a platform that is a subnet. It is first wired as a run would wire it, which checks it. */
#include "platform/import/survey.h"

#include "platform/platform.h"

typedef struct {
    survey_t *survey;
    const inside_t *usual;
    GArray *order;     /* the survey's nodes that are kept, as the wiring numbers them */
    GArray *cables;    /* survey_cable_t, between nodes of the wiring */
    GHashTable *names; /* that are taken */
    wiring_t *wiring;
    GString *xml;
} writer_t;

/* Hosts in natural order, and then the switches as they are. */
static int compare_nodes(const void *first_index, const void *second_index, void *survey)
{
    const survey_node_t *first = survey_node(survey, *(const int *)first_index);
    const survey_node_t *second = survey_node(survey, *(const int *)second_index);
    return first->is_switch || second->is_switch ? first->is_switch - second->is_switch
                                                 : strverscmp(first->name, second->name);
}

/* Hosts, switches and the zone share one name space, which in Slurm they do not. */
static const char *take_name(const writer_t *writer, const char *name)
{
    char *unique = g_strdup(name);
    for (int number = 2; g_hash_table_contains(writer->names, unique); number++) {
        g_free(unique);
        unique = g_strdup_printf("%s.%d", name, number);
    }
    g_hash_table_add(writer->names, unique);
    return unique;
}

static void wire(writer_t *writer)
{
    const survey_t *survey = writer->survey;
    for (int node = 0; node < (int)survey->nodes->len; node++)
        if (!survey_node(survey, node)->is_left_out)
            g_array_append_val(writer->order, node);
    g_array_sort_with_data(writer->order, compare_nodes, writer->survey);
    writer->wiring = wiring_new((int)writer->order->len - survey->switch_count);
    g_autofree int *number_of = g_new0(int, survey->nodes->len);
    for (guint i = 0; i < writer->order->len; i++) {
        int node = g_array_index(writer->order, int, i);
        number_of[node] = (int)i;
        g_ptr_array_add(writer->wiring->names, (char *)take_name(writer, survey_node(survey, node)->name));
    }
    for (guint i = 0; i < survey->cables->len; i++) {
        survey_cable_t cable = g_array_index(survey->cables, survey_cable_t, i);
        if (survey_node(survey, cable.ends[0])->is_left_out)
            continue;
        cable.ends[0] = number_of[cable.ends[0]];
        cable.ends[1] = number_of[cable.ends[1]];
        g_array_append_val(writer->cables, cable);
        wiring_add_cable(writer->wiring, cable.ends[0], cable.ends[1], 0, 1);
    }
}

static bool choose_routing(const writer_t *writer, const subnet_routing_t *asked, subnet_routing_t *routing_p,
                           GError **error)
{
    wiring_t *wiring = writer->wiring;
    g_autofree int *ports = g_new0(int, 2 * writer->cables->len);
    g_autoptr(GError) obstacle = NULL;
    if (asked)
        *routing_p = *asked;
    else
        *routing_p = wiring_make_subnet(wiring, SUBNET_FTREE, ports, &obstacle) ? SUBNET_FTREE : SUBNET_MINHOP;
    if ((asked || obstacle) && !wiring_make_subnet(wiring, *routing_p, ports, error))
        return false;

    int hosts = wiring->hosts, terminals = wiring_terminal_count(wiring);
    bool has_choices = (int)writer->cables->len - terminals >= writer->survey->switch_count;
    if (asked && !has_choices)
        survey_note(writer->survey, "--routing does nothing, as one path leads between any two switches");
    else if (obstacle && has_choices)
        survey_assume(writer->survey, "--hosts leaves out hosts above the leaves",
                      "static routes are those of OpenSM's minhop, because %s", obstacle->message);
    else if (!asked && has_choices)
        survey_assume(writer->survey, "--routing", "static routes are those of OpenSM's ftree");
    if (terminals > hosts)
        survey_assume(writer->survey, "--ppn decides how many are used",
                      "a rank uses one port, and a host's ranks take its ports in turn");
    return true;
}

/* From the hosts upwards, with parallel cables side by side. */
static int compare_cables(const void *first_argument, const void *second_argument, void *wiring)
{
    const survey_cable_t *first = first_argument, *second = second_argument;
    int order = subnet_level(wiring, first->ends[0]) - subnet_level(wiring, second->ends[0]);
    order = order ? order : first->ends[0] - second->ends[0];
    order = order ? order : first->ends[1] - second->ends[1];
    return order ? order : first->ports[0] - second->ports[0];
}

static void sort_cables(const writer_t *writer)
{
    for (guint i = 0; i < writer->cables->len; i++) {
        survey_cable_t *cable = &g_array_index(writer->cables, survey_cable_t, i);
        int rise = subnet_level(writer->wiring, cable->ends[1]) - subnet_level(writer->wiring, cable->ends[0]);
        if (rise < 0 || (rise == 0 && cable->ends[1] < cable->ends[0]))
            *cable = (survey_cable_t){
                {cable->ends[1], cable->ends[0]}, {cable->ports[1], cable->ports[0]}, cable->bandwidth};
    }
    g_array_sort_with_data(writer->cables, compare_cables, writer->wiring);
}

static void write_assumptions(const writer_t *writer)
{
    const GPtrArray *assumptions = writer->survey->assumptions;
    g_string_append(writer->xml, "<!-- Written by `rmasim platform import`.");
    for (guint i = 0; i < assumptions->len; i++) {
        g_string_append(writer->xml, "\n     Assumed: ");
        /* A comment cannot hold two hyphens in a row, nor all that a description may. */
        for (const char *at = assumptions->pdata[i]; *at; at++)
            g_string_append_c(writer->xml, g_ascii_isprint(*at) && (at[0] != '-' || at[1] != '-') ? *at : '?');
        g_string_append_c(writer->xml, '.');
    }
    g_string_append(writer->xml, " -->\n");
}

static void write_nodes(const writer_t *writer, char **names)
{
    const blueprint_t *plan = writer->survey->plan;
    g_autofree char *speed = units_spell(plan->speed > 0 ? plan->speed : blueprint_defaults.speed, UNIT_SPEED);
    for (guint i = 0; i < writer->order->len; i++) {
        const survey_node_t *node = survey_node(writer->survey, g_array_index(writer->order, int, i));
        if (node->is_switch) {
            g_string_append_printf(writer->xml, "    <router id=\"%s\"/>\n", names[i]);
            continue;
        }
        int cores = plan->cores ? plan->cores : (node->inside ? node->inside : writer->usual)->cores;
        g_string_append_printf(writer->xml, "    <host id=\"%s\" core=\"%d\" speed=\"%s\"%s>\n", names[i],
                               cores ? cores : MAX(node->ranks, 1), speed, node->inside ? "" : "/");
        if (node->inside) {
            generate_properties(writer->xml, &node->inside->hardware);
            g_string_append(writer->xml, "    </host>\n");
        }
    }
}

/* A link is named after its lower end and the port there. SimGrid wants all links before the first route. */
static void write_cables(const writer_t *writer, char **names)
{
    const blueprint_t *plan = writer->survey->plan;
    GString *xml = writer->xml;
    g_autoptr(GString) routes = g_string_new(NULL);
    g_autofree char *latency = units_spell(plan->latency >= 0 ? plan->latency : blueprint_defaults.latency, UNIT_TIME);
    g_autofree int *laid = g_new0(int, writer->order->len);
    for (int i = 0, first_port = 0; i < (int)writer->cables->len; i++) {
        const survey_cable_t *cable = &g_array_index(writer->cables, survey_cable_t, i);
        const char *from = names[cable->ends[0]];
        int port = cable->ports[0] ? cable->ports[0] : ++laid[cable->ends[0]];
        bool is_beside = i > 0 && memcmp(cable->ends, cable[-1].ends, sizeof cable->ends) == 0;
        first_port = is_beside ? first_port : port;
        g_autofree char *bandwidth = units_spell(cable->bandwidth, UNIT_BANDWIDTH);
        g_string_append_printf(xml,
                               "    <link id=\"%s/%d\" bandwidth=\"%s\" latency=\"%s\" sharing_policy=\"SPLITDUPLEX\">",
                               from, port, bandwidth, latency);
        if (cable->ports[0])
            g_string_append_printf(xml, "<prop id=\"" SUBNET_PORTS "\" value=\"%d,%d\"/>", port, cable->ports[1]);
        if (is_beside)
            g_string_append_printf(xml, "<prop id=\"" SUBNET_BESIDE "\" value=\"%s/%d\"/>", from, first_port);
        else
            g_string_append_printf(
                routes, "    <route src=\"%s\" dst=\"%s\"><link_ctn id=\"%s/%d\" direction=\"UP\"/></route>\n", from,
                names[cable->ends[1]], from, port);
        g_string_append(xml, "</link>\n");
    }
    g_string_append(xml, routes->str);
}

static void write_platform(const writer_t *writer, subnet_routing_t routing)
{
    g_auto(GStrv) names = g_new0(char *, writer->order->len + 1);
    for (guint i = 0; i < writer->order->len; i++)
        names[i] = g_markup_escape_text(writer->wiring->names->pdata[i], -1);
    write_assumptions(writer);
    g_string_append_printf(writer->xml,
                           "<platform version=\"4.1\">\n  <zone id=\"%s\" routing=\"DijkstraCache\">\n"
                           "    <prop id=\"" SUBNET_ROUTING "\" value=\"%s\"/>\n",
                           take_name(writer, "cluster"), subnet_routing_names[routing]);
    generate_properties(writer->xml, &writer->usual->hardware);
    write_nodes(writer, names);
    write_cables(writer, names);
    g_string_append(writer->xml, "  </zone>\n</platform>\n");
}

GString *survey_write(survey_t *survey, const inside_t *usual, const subnet_routing_t *routing, GError **error)
{
    g_autoptr(GArray) order = g_array_new(FALSE, FALSE, sizeof(int));
    g_autoptr(GArray) cables = g_array_new(FALSE, FALSE, sizeof(survey_cable_t));
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GString) xml = g_string_new(GENERATE_PROLOGUE);
    writer_t writer = {survey, usual, order, cables, names, NULL, xml};
    wire(&writer);
    subnet_routing_t chosen;
    bool is_wired = choose_routing(&writer, routing, &chosen, error);
    if (is_wired) {
        sort_cables(&writer);
        write_platform(&writer, chosen);
        int hosts = writer.wiring->hosts, switches = survey->switch_count;
        survey_note(survey, "the platform has %d host%s, %d switch%s and %u cable%s", hosts, plural(hosts), switches,
                    switches == 1 ? "" : "es", cables->len, plural((int)cables->len));
    }
    wiring_free(writer.wiring);
    if (is_wired && xml->len > PLATFORM_MAX_FILE_BYTES)
        (void)refuse(error, "the platform would be larger than the limit of %d MiB: choose fewer hosts with --hosts",
                     PLATFORM_MAX_FILE_BYTES >> 20);
    return is_wired && xml->len <= PLATFORM_MAX_FILE_BYTES ? g_steal_pointer(&xml) : NULL;
}
