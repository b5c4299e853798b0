/* Makes hosts, switches and cables of what ibnetdiscover found. It knows adapters, not hosts: only an adapter's
 * description, such as "node1 mlx5_0", tells which ones share a host. */
#include "platform/import/dump.h"

#define BLANKS " \t"
#define NAME_CHARACTERS G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "-_."

/* What is fit for a name of that text, for g_free. */
static char *make_name(const char *text, size_t length)
{
    char *name = length ? g_strndup(text, MIN(length, IMPORT_MAX_NAME_BYTES / 2)) : g_strdup("unnamed");
    return g_strcanon(name, NAME_CHARACTERS, '-');
}

/* A managed switch calls itself "MF0;NAME:MODEL/U1", and one board of a director "MF0;NAME:MODEL/L07/U1". */
static char *name_switch(const char *description)
{
    const char *colon = strchr(description, ':'), *semicolon = strchr(description, ';');
    if (!semicolon || !colon || colon < semicolon)
        return make_name(description, strlen(description));
    const char *board = strchr(colon, '/');
    bool is_board = board && strcmp(board, "/U1") != 0;
    g_autofree char *name =
        g_strdup_printf("%.*s%s", (int)(colon - semicolon - 1), semicolon + 1, is_board ? board : "");
    return make_name(name, strlen(name) - (is_board && g_str_has_suffix(name, "/U1") ? strlen("/U1") : 0));
}

static const char *guid_text(const dump_node_t *node)
{
    return node->id + (*node->id && node->id[1] == '-' ? 2 : 0);
}

/* OpenSM keeps switches by their GUIDs, as a little-endian machine compares them in network order. */
static int compare_switches(const void *first, const void *second)
{
    guint64 keys[2];
    for (int i = 0; i < 2; i++)
        keys[i] =
            GUINT64_SWAP_LE_BE(g_ascii_strtoull(guid_text(*(dump_node_t *const *)(i ? second : first)), NULL, 16));
    return (keys[0] > keys[1]) - (keys[0] < keys[1]);
}

static bool add_switches(survey_t *survey, const dump_t *dump, GError **error)
{
    g_autoptr(GPtrArray) switches = g_ptr_array_new();
    g_autoptr(GHashTable) counts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < dump->nodes->len; i++) {
        dump_node_t *node = dump->nodes->pdata[i];
        if (node->kind != DUMP_SWITCH)
            continue;
        g_ptr_array_add(switches, node);
        char *name = name_switch(node->description);
        g_hash_table_insert(counts, name, GINT_TO_POINTER(GPOINTER_TO_INT(g_hash_table_lookup(counts, name)) + 1));
    }
    g_ptr_array_sort(switches, compare_switches);
    for (guint i = 0; i < switches->len; i++) {
        dump_node_t *node = switches->pdata[i];
        g_autofree char *name = name_switch(node->description);
        g_autofree char *id = make_name(node->id, strlen(node->id));
        /* Unmanaged switches all have their chip's name. */
        node->node =
            survey_add_switch(survey, GPOINTER_TO_INT(g_hash_table_lookup(counts, name)) > 1 ? id : name, error);
        if (node->node < 0)
            return line_locate(node->line, error);
    }
    return true;
}

/* The host's name in "HOST" or "HOST DEVICE", for g_free. NULL for others, such as "MT4123 ConnectX6 Mellanox". */
static char *host_named_by(const char *description)
{
    static const char *const devices[] = {"hca", "mlx", "mthca", "qib", "hfi", "ib"};
    size_t length = strspn(description, NAME_CHARACTERS), blanks = strspn(description + length, BLANKS);
    bool is_named = !description[length];
    for (size_t i = 0; blanks && i < G_N_ELEMENTS(devices); i++)
        is_named |= g_ascii_strncasecmp(description + length + blanks, devices[i], strlen(devices[i])) == 0;
    return is_named && length && g_ascii_strncasecmp(description, "localhost", strlen("localhost")) != 0
               ? g_strndup(description, length)
               : NULL;
}

/* The adapter of such a cable is at ends[0]. In this order the n-th ports of all hosts are on the same rail. */
static int compare_host_cables(const void *first_argument, const void *second_argument)
{
    const dump_port_t *first = first_argument, *second = second_argument;
    int order = strverscmp(first->ends[0]->description, second->ends[0]->description);
    order = order ? order : first->ports[0] - second->ports[0];
    return order ? order : strcmp(first->ends[0]->id, second->ends[0]->id);
}

/* Two adapters with one description are in two hosts, which have not been given their names yet. */
static GHashTable *find_shared_names(const GArray *cables)
{
    GHashTable *names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 1; i < cables->len; i++) {
        const dump_port_t *cable = &g_array_index(cables, dump_port_t, i);
        if (cable->ports[0] != cable[-1].ports[0] ||
            !g_str_equal(cable->ends[0]->description, cable[-1].ends[0]->description))
            continue;
        char *name = host_named_by(cable->ends[0]->description);
        if (name)
            g_hash_table_add(names, name);
    }
    return names;
}

static bool add_cable(survey_t *survey, const dump_port_t *port, int first_port, GError **error)
{
    survey_cable_t cable = {{port->ends[0]->node, port->ends[1]->node},
                            {first_port, port->ports[1]},
                            port->bandwidth > 0 ? port->bandwidth : survey->bandwidth};
    return survey_add_cable(survey, cable, error) || line_locate(port->line, error);
}

static bool add_hosts(survey_t *survey, GArray *cables, GError **error)
{
    g_array_sort(cables, compare_host_cables);
    g_autoptr(GHashTable) shared_names = find_shared_names(cables);
    g_autofree int *ports = g_new0(int, survey->nodes->len + cables->len); /* by node */
    tally_t unnamed = {0};
    for (guint i = 0; i < cables->len; i++) {
        const dump_port_t *cable = &g_array_index(cables, dump_port_t, i);
        dump_node_t *adapter = cable->ends[0];
        g_autofree char *name = host_named_by(adapter->description);
        if (!name || g_hash_table_contains(shared_names, name)) {
            g_autofree char *guid = make_name(guid_text(adapter), strlen(guid_text(adapter)));
            g_free(name);
            name = g_strconcat("unnamed-", guid, NULL);
            if (adapter->node < 0)
                tally_add(&unnamed, adapter->description);
        }
        if ((adapter->node = survey_find_host(survey, name, error)) < 0)
            return line_locate(adapter->line, error);
        if (!add_cable(survey, cable, ++ports[adapter->node], error))
            return false;
    }
    if (unnamed.count)
        survey_assume(survey, "--hosts leaves such hosts out",
                      "an adapter whose description does not tell its host is a host of its own, unnamed-GUID: "
                      "%d adapter%s, such as \"%.80s\"",
                      unnamed.count, plural(unnamed.count), unnamed.example);
    return true;
}

/* A switch with SHARP has an adapter inside it. */
static bool is_inside_switch(const dump_port_t *cable)
{
    g_autofree char *description = g_ascii_strdown(cable->ends[0]->description, -1);
    return strstr(description, "aggregation node") ||
           (cable->ends[0]->system && cable->ends[0]->system == cable->ends[1]->system);
}

/* Puts an end that is no switch first. Returns NULL, or why the cable is left out. */
static const char *sort_out(dump_port_t *cable)
{
    if (cable->ends[0]->kind == DUMP_SWITCH)
        *cable = dump_turned(*cable);
    if (cable->ends[1]->kind != DUMP_SWITCH)
        return "between two adapters";
    if (cable->ends[0]->kind == DUMP_ROUTER)
        return "to a router";
    if (cable->ends[0] == cable->ends[1])
        return "from a switch to itself";
    return cable->ends[0]->kind == DUMP_ADAPTER && is_inside_switch(cable) ? "to an adapter inside a switch" : NULL;
}

typedef struct {
    const char *key;
    int count;
    const dump_port_t *example;
} group_t;

static void add_to_group(GArray *groups, const char *key, const dump_port_t *cable)
{
    guint i = 0;
    while (i < groups->len && g_ascii_strcasecmp(g_array_index(groups, group_t, i).key, key) != 0)
        i++;
    if (i == groups->len)
        g_array_append_vals(groups, &(group_t){key, 0, cable}, 1);
    g_array_index(groups, group_t, i).count++;
}

static int compare_groups(const void *first, const void *second)
{
    return ((const group_t *)second)->count - ((const group_t *)first)->count;
}

static const char *end_name(const survey_t *survey, const dump_port_t *cable, int end)
{
    return survey_node(survey, cable->ends[end]->node)->name;
}

/* A cable that has trained at a lower rate than the others is a common fault, so each rare rate gets an example. */
static void tell_of_rates(survey_t *survey, GArray *rates)
{
    g_array_sort(rates, compare_groups);
    for (guint i = 0; i < rates->len; i++) {
        const group_t *group = &g_array_index(rates, group_t, i);
        const dump_port_t *cable = group->example;
        g_autofree char *example =
            i ? g_strdup_printf(", such as %s to %s", end_name(survey, cable, 0), end_name(survey, cable, 1)) : NULL;
        survey->assumes_bandwidth |= cable->bandwidth == 0;
        if (cable->bandwidth > 0)
            survey_note(survey, "%d cable%s of %s, at %s each way%s", group->count, plural(group->count), cable->rate,
                        survey_format_rate(cable->bandwidth).text, example ? example : "");
        else
            survey_assume(survey, "--bandwidth", "%s each way for %d cable%s with no known width and speed%s",
                          survey_format_rate(survey->bandwidth).text, group->count, plural(group->count),
                          example ? example : "");
    }
}

bool infiniband_read(survey_t *survey, const GArray *listing, GError **error)
{
    g_auto(dump_t) dump;
    if (!dump_parse(survey, listing, &dump, error) || !add_switches(survey, &dump, error))
        return false;
    g_autoptr(GArray) host_cables = g_array_new(FALSE, FALSE, sizeof(dump_port_t));
    g_autoptr(GArray) rates = g_array_new(FALSE, FALSE, sizeof(group_t));
    g_autoptr(GArray) left_out = g_array_new(FALSE, FALSE, sizeof(group_t));
    for (guint i = 0; i < dump.cables->len; i++) {
        dump_port_t *cable = &g_array_index(dump.cables, dump_port_t, i);
        const char *reason = sort_out(cable);
        if (reason) {
            add_to_group(left_out, reason, cable);
            continue;
        }
        add_to_group(rates, cable->bandwidth > 0 ? cable->rate : "", cable);
        if (cable->ends[0]->kind == DUMP_ADAPTER)
            g_array_append_vals(host_cables, cable, 1);
        else if (!add_cable(survey, cable, cable->ports[0], error))
            return false;
    }
    if (host_cables->len == 0)
        return refuse(error,
                      "%s: no adapter is cabled to a switch; for hosts back to back, use `rmasim platform new "
                      "torus --sizes 2`",
                      g_array_index(listing, line_t, 0).path);
    if (!add_hosts(survey, host_cables, error))
        return false;
    tell_of_rates(survey, rates);
    for (guint i = 0; i < left_out->len; i++) {
        const group_t *group = &g_array_index(left_out, group_t, i);
        survey_note(survey, "left out: %d cable%s %s, such as that of \"%.80s\"", group->count, plural(group->count),
                    group->key, group->example->ends[0]->description);
    }
    return true;
}
