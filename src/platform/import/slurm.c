/* Slurm's topology.conf, and what `scontrol show topology` prints of it. They say which switch lies above which, and
 * nothing of cables. Slurm's manual even advises one top switch in place of all the real ones. So each switch gets as
 * many parallel cables to its parents as the traffic from below needs. */
#include "platform/import/survey.h"

#include "platform/hostlist.h"

#include <math.h>

#define BLANKS " \t"

enum { MAX_INCLUDE_DEPTH = 8, MAX_LISTED_NAMES = 1024 * 1024 };

typedef enum { NODES, SWITCHES, LINK_SPEED, LEVEL, BLOCK_INDEX, BLOCK_SIZE, KEYS } setting_t;
static const char *const keys[] = {"Nodes", "Switches", "LinkSpeed", "Level", "BlockIndex", "BlockSize"};

typedef struct entry {
    line_t line;
    int node;
    const char *values[KEYS]; /* NULL where there is none */
    double link_speed;        /* 0 if there is none */
    double bandwidth;         /* of each cable below it */
    int hosts;
    double inflow;       /* the bandwidth of all cables below it */
    int waiting;         /* children whose cables are not laid yet */
    GPtrArray *parents;  /* entry_t */
    guint64 *leaves;     /* a bit for each entry with hosts that it is or lies above */
    struct entry *joins; /* NULL, or leads towards the one entry that stands for all that are connected */
} entry_t;

typedef struct {
    survey_t *survey;
    GPtrArray *entries;
    GHashTable *by_name;
    bool has_blocks;
    entry_t *current;     /* whose list is being expanded */
    GHashTable *leaf_of;  /* by the node of a host: the last entry that listed it */
    GHashTable *on_two;   /* the nodes of hosts that several entries list */
    tally_t on_two_tally; /* of them */
    int listed_names;
} slurm_t;

static const char *name_of(const slurm_t *slurm, const entry_t *entry)
{
    return survey_node(slurm->survey, entry->node)->name;
}

static void free_entry(void *entry)
{
    g_ptr_array_unref(((entry_t *)entry)->parents);
    g_free(((entry_t *)entry)->leaves);
    g_free(entry);
}

static entry_t *add_entry(slurm_t *slurm, const line_t *line, const char *name, GError **error)
{
    int node = survey_add_switch(slurm->survey, name, error);
    if (node < 0)
        return NULL;
    entry_t *entry = g_new(entry_t, 1);
    *entry = (entry_t){.line = *line, .node = node, .parents = g_ptr_array_new()};
    g_ptr_array_add(slurm->entries, entry);
    return entry;
}

/* Its length, if the text begins with a key and its equals sign; else 0. */
static size_t key_length(const char *text)
{
    size_t length = strspn(text, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_.");
    return text[length + strspn(text + length, BLANKS)] == '=' ? length : 0;
}

/* Takes KEY=VALUE or KEY="VALUE" off the text. */
static bool take_pair(char **text_p, const char **key_p, const char **value_p, GError **error)
{
    char *key = *text_p;
    size_t length = key_length(key);
    if (length == 0)
        return refuse(error, "expected KEY=VALUE, with no blank inside a list, at '%.64s'", key);
    char *value = strchr(key, '=') + 1;
    key[length] = '\0';
    size_t blanks = strspn(value, BLANKS);
    value += blanks && key_length(value + blanks) ? 0 : blanks; /* an empty value does not swallow the next pair */
    bool is_quoted = *value == '"';
    char *end = is_quoted ? strchr(++value, '"') : value + hostlist_span(value, BLANKS);
    if (!end)
        return refuse(error, "the quotation mark of %s is not closed", key);
    *text_p = end + (*end != '\0');
    *text_p += strspn(*text_p, BLANKS);
    *end = '\0';
    *key_p = key;
    *value_p = value;
    return true;
}

static bool parse_link_speed(const char *text, double *speed_p, GError **error)
{
    if (!text || g_ascii_strcasecmp(text, "UNLIMITED") == 0 || g_ascii_strcasecmp(text, "INFINITE") == 0)
        return true;
    char *end;
    *speed_p = (double)g_ascii_strtoull(text, &end, 10);
    if (g_ascii_tolower(*end) == 'k') {
        *speed_p *= 1024;
        end++;
    }
    return (g_ascii_isdigit(*text) && !*end && *speed_p <= G_MAXUINT32) ||
           refuse(error, "LinkSpeed '%.64s' is not a whole number without a unit, as Slurm wants it", text);
}

static bool read_settings(slurm_t *slurm, entry_t *entry, char *text, GError **error)
{
    for (const char *key, *value; *text;) {
        if (!take_pair(&text, &key, &value, error))
            return false;
        setting_t setting = 0;
        while (setting < KEYS && g_ascii_strcasecmp(key, keys[setting]) != 0)
            setting++;
        if (setting == KEYS)
            return refuse(error, "unknown key '%.64s': a switch has Nodes or Switches, and LinkSpeed", key);
        if (entry->values[setting])
            survey_note(slurm->survey, "%s:%d: %s is given twice, and the last counts, as in Slurm", entry->line.path,
                        entry->line.number, keys[setting]);
        entry->values[setting] = *value && !g_str_equal(value, "(null)") ? value : NULL;
    }
    /* scontrol gives the level, and lists all hosts below each switch. */
    if (entry->values[SWITCHES] && entry->values[LEVEL])
        entry->values[NODES] = NULL;
    if (entry->values[SWITCHES] && entry->values[NODES])
        return refuse(error, "a switch has either Nodes or Switches");
    return parse_link_speed(entry->values[LINK_SPEED], &entry->link_speed, error);
}

static bool read_statement(slurm_t *slurm, const line_t *line, GError **error)
{
    char *text = line->text;
    const char *key, *name;
    if (!take_pair(&text, &key, &name, error))
        return false;
    /* These only steer the scheduler. */
    if (g_ascii_strcasecmp(key, "BlockSizes") == 0 || g_ascii_strcasecmp(key, "BlockLevels") == 0 ||
        g_ascii_strcasecmp(key, "AggregatedBlock") == 0)
        return true;
    if (g_ascii_strcasecmp(key, "RingName") == 0)
        return refuse(error, "rings are not imported: `rmasim platform new torus --dimensions 1` makes one");
    bool is_block = g_ascii_strcasecmp(key, "BlockName") == 0;
    if (!is_block && g_ascii_strcasecmp(key, "SwitchName") != 0)
        return refuse(error, "a line begins with SwitchName or BlockName, not '%.64s'", key);
    const entry_t *earlier = g_hash_table_lookup(slurm->by_name, name);
    if (earlier)
        return refuse(error, "'%s' is already defined at %s:%d", name, earlier->line.path, earlier->line.number);
    entry_t *entry = add_entry(slurm, line, name, error);
    if (!entry)
        return false;
    g_hash_table_insert(slurm->by_name, (char *)name, entry);
    slurm->has_blocks |= is_block;
    return read_settings(slurm, entry, text, error);
}

/* Appends the text up to its comment, without escapes. True if a backslash continues it on the next line. */
static bool append_piece(GString *statement, const char *text)
{
    /* The listing has lost the blanks that began the line. */
    if (statement->len && key_length(text))
        g_string_append_c(statement, ' ');
    for (; *text && *text != '#'; text++) {
        if (*text == '\\') {
            const char *next = ++text;
            next += strspn(next, BLANKS);
            if (!*next || (*next == '#' && next > text))
                return true;
        }
        g_string_append_c(statement, *text);
    }
    return false;
}

static bool read_listing(slurm_t *slurm, const GArray *listing, int depth, GError **error);

static bool include(slurm_t *slurm, const line_t *line, const char *name, int depth, GError **error)
{
    if (depth == MAX_INCLUDE_DEPTH)
        return line_refuse(line, error, "files include each other deeper than the limit of %d", MAX_INCLUDE_DEPTH);
    g_autofree char *folder = g_path_get_dirname(line->path);
    g_autofree char *path = g_path_is_absolute(name) ? g_strdup(name) : g_build_filename(folder, name, NULL);
    g_autoptr(GArray) listing = survey_read_listing(slurm->survey, path, error);
    return listing ? read_listing(slurm, listing, depth + 1, error) : line_locate(line, error);
}

static bool read_listing(slurm_t *slurm, const GArray *listing, int depth, GError **error)
{
    const line_t *lines = (const line_t *)listing->data;
    g_autoptr(GString) statement = g_string_new(NULL);
    for (guint i = 0; i < listing->len; i++) {
        line_t line = lines[i];
        g_string_truncate(statement, 0);
        while (append_piece(statement, lines[i].text) && i + 1 < listing->len &&
               lines[i + 1].number == lines[i].number + 1)
            i++;
        line.text = g_strstrip(g_string_chunk_insert(slurm->survey->strings, statement->str));
        size_t word = strcspn(line.text, BLANKS);
        if (word == strlen("include") && g_ascii_strncasecmp(line.text, "include", word) == 0) {
            if (!include(slurm, &line, g_strchug(line.text + word), depth, error))
                return false;
        } else if (*line.text && !read_statement(slurm, &line, error)) {
            return line_locate(&line, error);
        }
    }
    return true;
}

static bool count_name(slurm_t *slurm, GError **error)
{
    return ++slurm->listed_names <= MAX_LISTED_NAMES ||
           refuse(error, "the lists have more names than the limit of %d", MAX_LISTED_NAMES);
}

static bool attach_host(void *context, const char *name, GError **error)
{
    slurm_t *slurm = context;
    entry_t *leaf = slurm->current;
    int host = count_name(slurm, error) ? survey_find_host(slurm->survey, name, error) : -1;
    if (host < 0)
        return false;
    const entry_t *earlier = g_hash_table_lookup(slurm->leaf_of, GINT_TO_POINTER(host));
    if (earlier == leaf)
        return true;
    if (earlier && g_hash_table_add(slurm->on_two, GINT_TO_POINTER(host)))
        tally_add(&slurm->on_two_tally, survey_node(slurm->survey, host)->name);
    g_hash_table_insert(slurm->leaf_of, GINT_TO_POINTER(host), leaf);
    leaf->hosts++;
    return survey_add_cable(slurm->survey, (survey_cable_t){.ends = {host, leaf->node}}, error);
}

static entry_t *part_of(entry_t *entry)
{
    for (; entry->joins; entry = entry->joins)
        entry->joins = entry->joins->joins ? entry->joins->joins : entry->joins;
    return entry;
}

static void adopt(entry_t *parent, entry_t *child)
{
    if (child->parents->len && child->parents->pdata[child->parents->len - 1] == parent)
        return;
    g_ptr_array_add(child->parents, parent);
    parent->waiting++;
    if (part_of(child) != part_of(parent))
        part_of(child)->joins = part_of(parent);
}

static bool attach_switch(void *context, const char *name, GError **error)
{
    slurm_t *slurm = context;
    entry_t *child = g_hash_table_lookup(slurm->by_name, name);
    if (!child)
        return refuse(error, "no line defines the switch '%s'", name);
    adopt(slurm->current, child);
    return count_name(slurm, error);
}

static bool attach_children(slurm_t *slurm, GError **error)
{
    for (guint i = 0; i < slurm->entries->len; i++) {
        const entry_t *entry = slurm->current = slurm->entries->pdata[i];
        const char *nodes = entry->values[NODES], *switches = entry->values[SWITCHES];
        if ((nodes && !hostlist_expand(nodes, SUBNET_MAX_TERMINALS, attach_host, slurm, error)) ||
            (switches && !hostlist_expand(switches, SUBNET_MAX_SWITCHES, attach_switch, slurm, error)))
            return line_locate(&entry->line, error);
    }
    if (slurm->on_two_tally.count)
        survey_assume(slurm->survey, "else list each under one",
                      "a host under several switches has a port on each: %d host%s, such as %s",
                      slurm->on_two_tally.count, plural(slurm->on_two_tally.count), slurm->on_two_tally.example);
    return true;
}

static bool join_parts(slurm_t *slurm, GError **error)
{
    int parts = 0;
    for (guint i = 0; i < slurm->entries->len; i++)
        parts += !((entry_t *)slurm->entries->pdata[i])->joins;
    if (slurm->has_blocks)
        survey_assume(slurm->survey, "a tree in the file would say more", "each block is one switch");
    if (parts == 1)
        return true;
    const line_t *line = &((entry_t *)slurm->entries->pdata[0])->line;
    entry_t *top = add_entry(slurm, line, "assumed-top", error);
    if (!top)
        return line_locate(line, error);
    for (guint i = 0; i + 1 < slurm->entries->len; i++)
        if (((entry_t *)slurm->entries->pdata[i])->parents->len == 0)
            adopt(top, slurm->entries->pdata[i]);
    survey_assume(slurm->survey, "--hosts keeps to one part",
                  "one more switch, assumed-top, joins the %d parts that nothing in the file connects", parts);
    return true;
}

/* The LinkSpeed that most hosts have, or else the first. */
static double usual_link_speed(const slurm_t *slurm)
{
    g_autoptr(GHashTable) hosts_with = g_hash_table_new(g_double_hash, g_double_equal);
    double usual = 0;
    for (int i = 0, most = -1; i < (int)slurm->entries->len; i++) {
        entry_t *entry = slurm->entries->pdata[i];
        int hosts = GPOINTER_TO_INT(g_hash_table_lookup(hosts_with, &entry->link_speed)) + entry->hosts;
        g_hash_table_insert(hosts_with, &entry->link_speed, GINT_TO_POINTER(hosts));
        if (entry->link_speed > 0 && hosts > most) {
            most = hosts;
            usual = entry->link_speed;
        }
    }
    return usual;
}

/* LinkSpeed has no unit, so only its ratios mean anything. So far the survey has just the hosts' cables, in order. */
static void choose_bandwidths(const slurm_t *slurm)
{
    survey_t *survey = slurm->survey;
    double usual = usual_link_speed(slurm), least = survey->bandwidth, most = survey->bandwidth;
    for (guint i = 0, cable = 0; i < slurm->entries->len; i++) {
        entry_t *entry = slurm->entries->pdata[i];
        entry->bandwidth = CLAMP(survey->bandwidth * (entry->link_speed > 0 ? entry->link_speed / usual : 1), 1, 1e18);
        entry->inflow = entry->hosts * entry->bandwidth;
        for (int host = 0; host < entry->hosts; host++)
            g_array_index(survey->cables, survey_cable_t, cable++).bandwidth = entry->bandwidth;
        least = MIN(least, entry->bandwidth);
        most = MAX(most, entry->bandwidth);
    }
    survey->assumes_bandwidth = true;
    if (least < most)
        survey_assume(survey, "--bandwidth",
                      "LinkSpeed is of the cables below a switch, and %.0f or none means %s, so they carry %s to %s",
                      usual, survey_format_rate(survey->bandwidth).text, survey_format_rate(least).text,
                      survey_format_rate(most).text);
    else if (survey->plan->bandwidth == 0)
        survey_assume(survey, "--bandwidth", "every cable carries %s each way", survey_format_rate(most).text);
}

/* Lays the cables from a switch to its parents, and gives their bandwidth together. */
static bool lay_uplinks(const slurm_t *slurm, const entry_t *entry, double *outflow_p, GError **error)
{
    const blueprint_t *plan = slurm->survey->plan;
    double wanted = entry->inflow / (entry->hosts && plan->taper > 0 ? plan->taper : 1);
    for (guint i = 0; i < entry->parents->len; i++) {
        entry_t *parent = entry->parents->pdata[i];
        double needed = ceil(wanted / entry->parents->len / parent->bandwidth - 1e-6);
        int cables = plan->uplinks ? plan->uplinks : (int)CLAMP(needed, 1, IMPORT_MAX_CABLES);
        for (int cable = 0; cable < cables; cable++)
            if (!survey_add_cable(slurm->survey, (survey_cable_t){{entry->node, parent->node}, {0}, parent->bandwidth},
                                  error))
                return line_locate(&entry->line, error);
        parent->inflow += cables * parent->bandwidth;
        *outflow_p += cables * parent->bandwidth;
    }
    return true;
}

static void tell_of_tapers(survey_t *survey, double least, double most)
{
    const blueprint_t *plan = survey->plan;
    g_autofree char *range =
        least < most * 0.995 ? g_strdup_printf("%.3g:1 to %.3g:1", least, most) : g_strdup_printf("%.3g:1", most);
    if (most == 0 && (plan->taper > 0 || plan->uplinks))
        survey_note(survey, "--%s does nothing, as all hosts are on one switch", plan->uplinks ? "uplinks" : "taper");
    else if (plan->uplinks)
        survey_note(survey, "with %d cable%s to each parent, the leaves taper %s", plan->uplinks, plural(plan->uplinks),
                    range);
    else if (plan->taper > 0)
        survey_note(survey, "with whole cables to each parent, the leaves taper %s, and the switches above do not",
                    range);
    else if (most > 0)
        survey_assume(
            survey, "--taper or --uplinks",
            "the tree never tapers: each switch has at least as much bandwidth up as down, in parallel cables");
}

/* A switch shares its cables evenly among its parents, so traffic for a leaf that some of them do not lead to has less
 * bandwidth than the taper says. `order` has each entry after its children. */
static void tell_of_partial_tops(const slurm_t *slurm, const GPtrArray *order)
{
    int leaves = 0, words = (int)order->len / 64 + 1;
    for (guint i = 0; i < order->len; i++)
        ((entry_t *)order->pdata[i])->leaves = g_new0(guint64, words);
    for (guint i = 0; i < order->len; i++) {
        const entry_t *entry = order->pdata[i];
        entry->leaves[i / 64] |= (guint64)(entry->hosts > 0) << i % 64;
        leaves += entry->hosts > 0;
        for (guint parent = 0; parent < entry->parents->len; parent++)
            for (int word = 0; word < words; word++)
                ((entry_t *)entry->parents->pdata[parent])->leaves[word] |= entry->leaves[word];
    }
    tally_t partial = {0};
    for (guint i = 0; i < order->len; i++) {
        const entry_t *entry = order->pdata[i];
        int below = 0;
        for (int word = 0; word < words; word++)
            below += __builtin_popcountll(entry->leaves[word]);
        if (entry->parents->len == 0 && below > 0 && below < leaves)
            tally_add(&partial, name_of(slurm, entry));
    }
    if (partial.count)
        survey_assume(slurm->survey, "remove those that only group hosts for the scheduler",
                      "a top switch above only some leaves takes its share of their cables, so they have less "
                      "bandwidth to the other leaves: %d switch%s, such as %s",
                      partial.count, partial.count == 1 ? "" : "es", partial.example);
}

/* From the leaves up, since a switch needs to know what comes from below. */
static bool lay_trunks(const slurm_t *slurm, GError **error)
{
    g_autoptr(GPtrArray) ready = g_ptr_array_new();
    for (guint i = 0; i < slurm->entries->len; i++)
        if (((entry_t *)slurm->entries->pdata[i])->waiting == 0)
            g_ptr_array_add(ready, slurm->entries->pdata[i]);
    double least_taper = INFINITY, most_taper = 0;
    for (guint next = 0; next < ready->len; next++) {
        const entry_t *entry = ready->pdata[next];
        double outflow = 0;
        if (!lay_uplinks(slurm, entry, &outflow, error))
            return false;
        if (entry->hosts && outflow > 0) {
            least_taper = MIN(least_taper, entry->inflow / outflow);
            most_taper = MAX(most_taper, entry->inflow / outflow);
        }
        for (guint i = 0; i < entry->parents->len; i++)
            if (--((entry_t *)entry->parents->pdata[i])->waiting == 0)
                g_ptr_array_add(ready, entry->parents->pdata[i]);
    }
    for (guint i = 0; i < slurm->entries->len; i++) {
        const entry_t *entry = slurm->entries->pdata[i];
        if (entry->waiting)
            return line_refuse(&entry->line, error, "the switches below '%s' form a circle", name_of(slurm, entry));
    }
    tell_of_tapers(slurm->survey, least_taper, most_taper);
    tell_of_partial_tops(slurm, ready);
    return true;
}

bool slurm_read(survey_t *survey, const GArray *listing, GError **error)
{
    g_autoptr(GPtrArray) entries = g_ptr_array_new_with_free_func(free_entry);
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) leaf_of = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) on_two = g_hash_table_new(NULL, NULL);
    slurm_t slurm = {.survey = survey, .entries = entries, .by_name = by_name, .leaf_of = leaf_of, .on_two = on_two};
    if (!read_listing(&slurm, listing, 0, error) || !attach_children(&slurm, error))
        return false;
    if (survey->cables->len == 0)
        return refuse(error, "%s: no switch has Nodes", g_array_index(listing, line_t, 0).path);
    if (!join_parts(&slurm, error))
        return false;
    choose_bandwidths(&slurm);
    return lay_trunks(&slurm, error);
}
