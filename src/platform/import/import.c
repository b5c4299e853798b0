/* Sorts the files by their kinds, and puts together what they say: the network, which of its hosts count, and what is
 * inside those. */
#include "platform/import/survey.h"

#include "platform/file_kind.h"
#include "platform/hostfile.h"
#include "platform/hostlist.h"
#include "platform/platform.h"

#include <fnmatch.h>

enum { MAX_PATTERNS = 256 }; /* each is tried on every host */

/* The listings of the files; NULL for a kind that is not there. */
typedef struct {
    GArray *network, *hosts, *inside;
    file_kind_t network_kind;
} listings_t;

static void listings_clear(listings_t *listings)
{
    g_clear_pointer(&listings->network, g_array_unref);
    g_clear_pointer(&listings->hosts, g_array_unref);
    g_clear_pointer(&listings->inside, g_array_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(listings_t, listings_clear)

static const char *path_of(const GArray *listing)
{
    return g_array_index(listing, line_t, 0).path;
}

/* Text that is copied from a terminal begins and ends with a prompt, such as "[root@head ~]# ibnetdiscover". */
static void drop_prompts(GArray *listing)
{
    const char *pattern = "^(?:\\(\\S+\\) )?(?:\\[\\S+@[^]]+\\]|[-\\w.@]+:[~/]\\S* ?)?[$#%](?: |$)";
    g_autoptr(GRegex) prompt = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    while (listing->len && g_regex_match(prompt, g_array_index(listing, line_t, listing->len - 1).text, 0, NULL))
        g_array_set_size(listing, listing->len - 1);
    guint count = 0;
    while (count < listing->len && g_regex_match(prompt, g_array_index(listing, line_t, count).text, 0, NULL))
        count++;
    g_array_remove_range(listing, 0, count);
}

/* NULL also for a file that holds nothing but comments. */
static GArray *read_file(survey_t *survey, const char *path, file_kind_t *kind_p, GError **error)
{
    g_autoptr(GArray) listing = survey_read_listing(survey, path, error);
    if (!listing)
        return NULL;
    drop_prompts(listing);
    g_autoptr(GString) head = g_string_new(NULL);
    for (guint i = 0; i < listing->len && head->len < FILE_KIND_BYTES; i++)
        if (*g_array_index(listing, line_t, i).text != '#')
            g_string_append_c(g_string_append(head, g_array_index(listing, line_t, i).text), '\n');
    *kind_p = file_kind(head->str, head->len);
    if (head->len == 0)
        (void)refuse(error, "%s: the file describes nothing", path);
    else if (file_kind_advice(*kind_p))
        (void)refuse(error, "%s is %s: %s", path, file_kind_name(*kind_p), file_kind_advice(*kind_p));
    else
        return g_steal_pointer(&listing);
    return NULL;
}

static bool add_file(survey_t *survey, const char *path, listings_t *listings, GError **error)
{
    file_kind_t kind;
    g_autoptr(GArray) listing = read_file(survey, path, &kind, error);
    if (!listing)
        return false;
    bool is_network = kind == FILE_SLURM || kind == FILE_INFINIBAND;
    GArray **place = kind == FILE_XML ? &listings->inside : &listings->hosts;
    place = is_network ? &listings->network : place;
    if (*place && kind == FILE_XML)
        return refuse(error, "%s and %s are both XML: give hwloc's for some of the hosts as --hwloc HOSTS=FILE",
                      path_of(*place), path);
    if (*place)
        return refuse(error, "%s and %s both %s: give one of them", path_of(*place), path,
                      is_network ? "describe the network" : "look like host files");
    *place = g_steal_pointer(&listing);
    listings->network_kind = is_network ? kind : listings->network_kind;
    return true;
}

/* Finds the hosts that the user names. */
typedef struct {
    survey_t *survey;
    directory_t *directory; /* NULL if there is no network, and each name makes a host */
    const inside_t *inside; /* for those that are found; NULL to keep them in the platform */
    int ranks;
    int found, patterns;
    tally_t missing;
} chooser_t;

static void choose(chooser_t *chooser, int host)
{
    survey_node_t *node = survey_node(chooser->survey, host);
    if (chooser->inside) {
        node->inside = chooser->inside;
    } else {
        node->is_left_out = false;
        node->ranks = (int)MIN((gint64)node->ranks + chooser->ranks, PLATFORM_MAX_CORES);
    }
    chooser->found++;
}

static bool choose_by_name(void *context, const char *name, GError **error)
{
    chooser_t *chooser = context;
    survey_t *survey = chooser->survey;
    if (!chooser->directory) {
        if (strpbrk(name, "*?=;\"<>"))
            return refuse(error, "'%s' is not the name of a host", name);
        int host = survey_find_host(survey, name, error);
        if (host >= 0)
            choose(chooser, host);
        return host >= 0;
    }
    int found = chooser->found, host = directory_find(chooser->directory, name);
    if (host >= 0) {
        choose(chooser, host);
    } else if (strpbrk(name, "*?")) {
        if (++chooser->patterns > MAX_PATTERNS)
            return refuse(error, "more names with * or ? than the limit of %d", MAX_PATTERNS);
        for (host = 0; host < (int)survey->nodes->len; host++)
            if (!survey_node(survey, host)->is_switch && fnmatch(name, survey_node(survey, host)->name, 0) == 0)
                choose(chooser, host);
    }
    if (chooser->found == found)
        tally_add(&chooser->missing, chooser->missing.count ? NULL : g_string_chunk_insert(survey->strings, name));
    return true;
}

static bool choose_entry(void *context, const char *name, int ranks, GError **error)
{
    ((chooser_t *)context)->ranks = MAX(ranks, 1);
    return choose_by_name(context, name, error);
}

static directory_t *list_hosts(const survey_t *survey)
{
    directory_t *directory = directory_new();
    for (int node = 0; node < (int)survey->nodes->len; node++)
        if (!survey_node(survey, node)->is_switch)
            directory_add(directory, survey_node(survey, node)->name, node);
    return directory;
}

/* A host that was down is missing from a dump, so that is no error. */
static bool check_choice(const chooser_t *chooser, const char *source, GError **error)
{
    const tally_t *missing = &chooser->missing;
    if (chooser->found == 0 && missing->count)
        return refuse(error, "%s: the network has no such host as '%s'", source, missing->example);
    if (missing->count)
        survey_note(chooser->survey, "%s: the network has no host for %d name%s, such as %s", source, missing->count,
                    plural(missing->count), missing->example);
    return chooser->found || refuse(error, "%s names no host", source);
}

static bool choose_by_list(chooser_t *chooser, const char *option, const char *list, GError **error)
{
    if (hostlist_expand(list, SUBNET_MAX_TERMINALS, choose_by_name, chooser, error))
        return check_choice(chooser, option, error);
    g_prefix_error(error, "%s: ", option);
    return false;
}

static bool choose_by_file(chooser_t *chooser, const GArray *listing, GError **error)
{
    hostfile_t file = {.hosts = chooser->directory, .visit = choose_entry, .context = chooser};
    for (guint i = 0; i < listing->len; i++) {
        const line_t *line = &g_array_index(listing, line_t, i);
        *strchrnul(line->text, '#') = '\0';
        if (*g_strchomp(line->text) && !hostfile_read_line(&file, line->text, error)) {
            g_prefix_error(error, "this is no Slurm topology, output of ibnetdiscover or XML, and as a host file: ");
            return line_locate(line, error);
        }
    }
    return check_choice(chooser, path_of(listing), error);
}

/* Of a network, only the hosts that are named stay. Without one, they are all that there is. */
static bool choose_hosts(survey_t *survey, const import_request_t *request, const listings_t *listings, GError **error)
{
    if (request->hosts && listings->hosts)
        return refuse(error, "both --hosts and %s name the hosts: give one of them", path_of(listings->hosts));
    if (!request->hosts && !listings->hosts)
        return listings->network ||
               refuse(error, "%s describes one host: add the network's file, a host file, or --hosts 'node-[0-15]'",
                      request->files[0]);
    if (request->hosts && !request->hosts[strspn(request->hosts, G_CSET_DIGITS)])
        return refuse(error, "--hosts takes names here, not a number: for example 'node-[0-15]'");
    g_autoptr(directory_t) directory = listings->network ? list_hosts(survey) : NULL;
    for (int node = 0; node < (int)survey->nodes->len; node++)
        survey_node(survey, node)->is_left_out = !survey_node(survey, node)->is_switch;
    chooser_t chooser = {.survey = survey, .directory = directory};
    if (request->hosts ? !choose_by_list(&chooser, "--hosts", request->hosts, error)
                       : !choose_by_file(&chooser, listings->hosts, error))
        return false;
    tally_t left_out = {0};
    for (int node = 0; node < (int)survey->nodes->len; node++)
        if (survey_node(survey, node)->is_left_out)
            tally_add(&left_out, survey_node(survey, node)->name);
    if (left_out.count)
        survey_note(survey, "left out: %d other host%s, such as %s", left_out.count, plural(left_out.count),
                    left_out.example);
    return true;
}

static bool add_one_switch(survey_t *survey, GError **error)
{
    int hosts = (int)survey->nodes->len, center = survey_add_switch(survey, "switch", error);
    for (int host = 0; host < hosts; host++)
        if (!survey_add_cable(survey, (survey_cable_t){{host, center}, {0}, survey->bandwidth}, error))
            return false;
    survey->assumes_bandwidth = true;
    survey_assume(survey, "add topology.conf or the output of ibnetdiscover",
                  "all hosts are on one switch, which never blocks");
    if (survey->plan->bandwidth == 0)
        survey_assume(survey, "--bandwidth", "every cable carries %s each way",
                      survey_format_rate(survey->bandwidth).text);
    return true;
}

static bool read_network(survey_t *survey, const import_request_t *request, const listings_t *listings, GError **error)
{
    const blueprint_t *plan = &request->plan;
    bool is_slurm = listings->network && listings->network_kind == FILE_SLURM;
    if (plan->taper > 0 && plan->uplinks)
        return refuse(error, "--taper and --uplinks both say how many cables lead up: give one of them");
    if ((plan->taper > 0 || plan->uplinks) && !is_slurm)
        return refuse(error, "--%s is for a Slurm topology, which does not list its cables",
                      plan->uplinks ? "uplinks" : "taper");
    if (listings->network && !(is_slurm ? slurm_read : infiniband_read)(survey, listings->network, error))
        return false;
    if (!choose_hosts(survey, request, listings, error) || (!listings->network && !add_one_switch(survey, error)))
        return false;
    if (plan->bandwidth > 0 && !survey->assumes_bandwidth)
        survey_note(survey,
                    "--bandwidth does nothing, as the dump has each cable's; a run can --set net.bandwidth-scale");
    if (plan->latency < 0)
        survey_assume(survey, "--latency, or `rmasim calibrate --platform`", "a cable with its switch takes %s",
                      units_format(blueprint_defaults.latency, UNIT_TIME).text);
    return true;
}

/* `setting` is HOSTS=FILE. */
static bool read_inside_of_some(survey_t *survey, const char *setting, inside_t *inside, GError **error)
{
    const char *equals = strchr(setting, '=');
    if (!equals)
        return refuse(error, "--hwloc takes HOSTS=FILE; a file for all hosts needs no option");
    g_autoptr(GArray) listing = read_file(survey, equals + 1, &(file_kind_t){0}, error);
    if (!listing || !hwloc_read(survey, listing, inside, error))
        return false;
    /* The user's values stand in the zone, and only hold where a host has none. */
    for (hardware_property_t property = 0; property < HARDWARE_COUNT; property++)
        inside->hardware.is_given[property] &= !survey->plan->hardware.is_given[property];
    g_autofree char *list = g_strndup(setting, equals - setting);
    g_autoptr(directory_t) directory = list_hosts(survey);
    return choose_by_list(&(chooser_t){.survey = survey, .directory = directory, .inside = inside}, "--hwloc", list,
                          error);
}

static void tell_of_cores(survey_t *survey, const inside_t *usual)
{
    int unknown = 0, most_ranks = 0;
    for (int node = 0; node < (int)survey->nodes->len; node++) {
        const survey_node_t *host = survey_node(survey, node);
        if (host->is_switch || host->is_left_out || host->inside || usual->cores || survey->plan->cores)
            continue;
        unknown++;
        most_ranks = MAX(most_ranks, host->ranks);
    }
    if (unknown)
        survey_assume(survey, "--cores, or add hwloc's XML", "%d host%s %s %s", unknown, plural(unknown),
                      unknown == 1 ? "has" : "have",
                      most_ranks > 1 ? "a core for each rank in the host file" : "one core");
    if (usual->cores || survey->plan->cores > 1 || most_ranks > 1)
        survey_assume(survey, "`rmasim platform check` shows them",
                      "all else inside a host, such as its memory's bandwidth, has rmasim's usual values");
}

GString *import_platform(const import_request_t *request, GPtrArray *notes, GError **error)
{
    subnet_routing_t routing;
    if (request->routing && !subnet_parse_routing(request->routing, &routing, error)) {
        g_prefix_error(error, "--routing: ");
        return NULL;
    }
    g_auto(survey_t) survey;
    survey_init(&survey, &request->plan, notes);
    g_auto(listings_t) listings = {0};
    for (char **path = request->files; *path; path++)
        if (!add_file(&survey, *path, &listings, error))
            return NULL;
    inside_t usual = {0};
    if ((listings.inside && !hwloc_read(&survey, listings.inside, &usual, error)) ||
        !read_network(&survey, request, &listings, error))
        return NULL;
    guint count = request->insides ? g_strv_length(request->insides) : 0;
    g_autofree inside_t *insides = g_new(inside_t, count);
    for (guint i = 0; i < count; i++)
        if (!read_inside_of_some(&survey, request->insides[i], &insides[i], error))
            return NULL;
    tell_of_cores(&survey, &usual);
    /* What the user gives comes before what hwloc found. */
    hardware_t found = usual.hardware;
    usual.hardware = request->plan.hardware;
    hardware_inherit(&usual.hardware, &found);
    int cores = request->plan.cores ? request->plan.cores : usual.cores;
    if (cores && !generate_check_inside(&usual.hardware, cores, notes, error))
        return NULL;
    GString *xml = survey_write(&survey, &usual, request->routing ? &routing : NULL, error);
    if (!xml && listings.network)
        g_prefix_error(error, "%s: ", path_of(listings.network));
    return xml;
}
