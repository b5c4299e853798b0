/* ibnetdiscover prints a record for each node, with a line for each port that has a cable:
 *
 *     sysimgguid=0x248a070300f0aab0
 *     Switch  36 "S-248a070300f0aab0"                  # "MF0;leaf1:MSB7800/U1" enhanced port 0 lid 3 lmc 0
 *     [1]     "H-7cfe9003003b4bde"[1](7cfe9003003b4bde)  # "node1 HCA-1" lid 134 4xEDR
 *
 * With --ports it prints only a line for each port:
 *
 *     SW  3  1 0x248a070300f0aab0 4x EDR - CA  134  1 0x7cfe9003003b4bde ( 'leaf1' - 'node1 HCA-1' ) */
#include "platform/import/dump.h"

#include <stdio.h>

#define BLANKS " \t"

enum { MAX_PORT = 255, MAX_NODES = 2 * SUBNET_MAX_TERMINALS };

typedef struct {
    survey_t *survey;
    dump_t *dump;
    GHashTable *by_id;
    GArray *ports;       /* dump_port_t */
    dump_node_t *record; /* that the lines belong to */
    guint64 system;      /* for the next record */
    const line_t *line;
    GError **error;
} parser_t;

/* In bytes a second, or 0. The table has the bits a second of one lane, less its encoding. */
static double bandwidth_of(const char *rate)
{
    static const struct {
        const char *name;
        double lane;
    } speeds[] = {{"SDR", 2e9},  {"DDR", 4e9},  {"QDR", 8e9},   {"FDR10", 10e9}, {"FDR", 14.0625e9 * 64 / 66},
                  {"EDR", 25e9}, {"HDR", 50e9}, {"NDR", 100e9}, {"XDR", 200e9}};
    char *speed;
    guint64 lanes = g_ascii_strtoull(rate, &speed, 10);
    bool has_width = lanes <= 12 && speed - rate <= 2 && g_ascii_tolower(*speed) == 'x';
    for (size_t i = 0; has_width && i < G_N_ELEMENTS(speeds); i++)
        if (g_ascii_strcasecmp(speed + 1, speeds[i].name) == 0)
            return (double)lanes * speeds[i].lane / 8;
    return 0;
}

static dump_node_t *find_node(const parser_t *parser, const char *id)
{
    dump_node_t *node = g_hash_table_lookup(parser->by_id, id);
    if (!node) {
        node = g_new(dump_node_t, 1);
        *node =
            (dump_node_t){.id = g_string_chunk_insert(parser->survey->strings, id), .line = parser->line, .node = -1};
        g_ptr_array_add(parser->dump->nodes, node);
        g_hash_table_insert(parser->by_id, (char *)node->id, node);
    }
    return node;
}

static bool add_port(const parser_t *parser, dump_port_t port)
{
    if (MIN(port.ports[0], port.ports[1]) < 1 || MAX(port.ports[0], port.ports[1]) > MAX_PORT)
        return refuse(parser->error, "a port is a number from 1 to %d", MAX_PORT);
    if (parser->ports->len == 2 * IMPORT_MAX_CABLES)
        return refuse(parser->error, "more cables than the limit of %d", IMPORT_MAX_CABLES);
    port.bandwidth = bandwidth_of(port.rate);
    port.line = parser->line;
    g_array_append_val(parser->ports, port);
    return true;
}

/* Cuts out the text in the next quotation marks, or is NULL. A description may hold more of them: it goes to the last.
 */
static char *take_quoted(char **at, bool to_last)
{
    char *start = strchr(*at, '"');
    char *end = start ? (to_last ? strrchr : strchr)(start + 1, '"') : NULL;
    if (!end)
        return NULL;
    *end = '\0';
    *at = end + 1;
    return g_strstrip(start + 1);
}

static bool read_record(parser_t *parser, dump_kind_t kind, char *text)
{
    const char *id = take_quoted(&text, false);
    if (!id)
        return refuse(parser->error, "expected the node's name in quotation marks");
    dump_node_t *node = parser->record = find_node(parser, id);
    if (node->description)
        return refuse(parser->error, "'%.64s' is already described on line %d: the file must hold one dump", id,
                      node->line->number);
    const char *description = take_quoted(&text, true);
    node->description = description ? description : node->id;
    node->kind = kind;
    node->system = parser->system;
    node->line = parser->line;
    parser->system = 0;
    return true;
}

/* The word that has a width and a speed, or "". */
static const char *find_rate(char *text)
{
    for (char *rest, *word = strtok_r(text, BLANKS, &rest); word; word = strtok_r(NULL, BLANKS, &rest))
        if (g_ascii_tolower(word[strspn(word, G_CSET_DIGITS)]) == 'x' || *word == '?')
            return word;
    return "";
}

static bool read_port(const parser_t *parser, char *text)
{
    dump_port_t port = {.ends = {parser->record}};
    const char *peer = sscanf(text, "[%4d]", &port.ports[0]) == 1 ? take_quoted(&text, false) : NULL;
    if (!peer || sscanf(text, " [%4d]", &port.ports[1]) != 1)
        return refuse(parser->error, "expected a port and its peer, as in [1] \"H-0002c90300a1b2c0\"[1]");
    if (!parser->record)
        return refuse(parser->error, "this port follows no line Switch, Ca or Rt: the dump's start is missing");
    port.ends[1] = find_node(parser, peer);
    take_quoted(&text, true);
    port.rate = find_rate(text);
    return add_port(parser, port);
}

static dump_node_t *find_listed_node(const parser_t *parser, const char *type, guint64 guid, char *description)
{
    dump_kind_t kind = g_ascii_toupper(*type) == 'S' ? DUMP_SWITCH : DUMP_ADAPTER;
    kind = g_ascii_toupper(*type) == 'R' ? DUMP_ROUTER : kind;
    g_autofree char *id = g_strdup_printf("%c-%016" G_GINT64_MODIFIER "x", "SHR"[kind], guid);
    dump_node_t *node = find_node(parser, id);
    node->kind = kind;
    node->description = g_strstrip(description);
    return node;
}

static bool read_listed_port(const parser_t *parser, char *text)
{
    char types[2][3], width[8], speed[8];
    guint64 guids[2];
    dump_port_t port = {0};
    int length = 0;
    int fields =
        sscanf(text, "%2s %*6d %4d %18" G_GINT64_MODIFIER "x %7s %7s - %2s %*6d %4d %18" G_GINT64_MODIFIER "x ( '%n",
               types[0], &port.ports[0], &guids[0], width, speed, types[1], &port.ports[1], &guids[1], &length);
    if (fields == 5) /* it has no cable */
        return true;
    char *first = text + length, *between = strstr(first, "' - '"), *end = strrchr(first, '\'');
    if (length == 0 || !between || end <= between + 4)
        return refuse(parser->error,
                      "expected a port, its peer and their two names, as ibnetdiscover --ports has them");
    *between = *end = '\0';
    port.ends[0] = find_listed_node(parser, types[0], guids[0], first);
    port.ends[1] = find_listed_node(parser, types[1], guids[1], between + 5);
    g_autofree char *rate = g_strconcat(width, speed, NULL);
    port.rate = g_string_chunk_insert_const(parser->survey->strings, rate);
    return add_port(parser, port);
}

static bool begins_with_one_of(const char *text, const char *const *starts)
{
    for (; *starts; starts++)
        if (g_ascii_strncasecmp(text, *starts, strlen(*starts)) == 0)
            return true;
    return false;
}

/* The line begins with that word and a number. */
static bool is_of_type(const char *text, const char *word)
{
    size_t length = strcspn(text, BLANKS);
    return length == strlen(word) && g_ascii_strncasecmp(text, word, length) == 0 &&
           g_ascii_isdigit(text[length + strspn(text + length, BLANKS)]);
}

static bool read_line(parser_t *parser, char *text, tally_t *skipped)
{
    static const char *const idle[] = {"#",        "vendid=",     "devid=",    "switchguid=", "caguid=", "rtguid=",
                                       "Chassis ", "Non-Chassis", "Hostname:", "routerguid=", NULL};
    bool has_id = text[strcspn(text, "\"'")] == '"';
    if (*text == '[')
        return read_port(parser, text);
    if (is_of_type(text, "Switch"))
        return read_record(parser, DUMP_SWITCH, text);
    if (has_id && (is_of_type(text, "Ca") || is_of_type(text, "Hca")))
        return read_record(parser, DUMP_ADAPTER, text);
    if (has_id && is_of_type(text, "Rt"))
        return read_record(parser, DUMP_ROUTER, text);
    if (is_of_type(text, "SW") || is_of_type(text, "CA") || is_of_type(text, "RT"))
        return read_listed_port(parser, text);
    if (begins_with_one_of(text, (const char *[]){"sysimgguid=", NULL})) {
        parser->system = g_ascii_strtoull(strchr(text, '=') + 1, NULL, 16);
    } else if (!begins_with_one_of(text, idle)) {
        /* Anything may come first, and the tool's own complaints anywhere. Most begin with its source file. */
        if (parser->dump->nodes->len && !begins_with_one_of(text, (const char *[]){"ibwarn:", NULL}) &&
            !g_strstr_len(text, (gssize)strcspn(text, BLANKS), ".c:"))
            return refuse(parser->error, "ibnetdiscover prints no such line: '%.64s'", text);
        tally_add(skipped, text);
    }
    return true;
}

/* A port is found by its own end. */
static guint hash_port(const void *argument)
{
    const dump_port_t *port = argument;
    return g_direct_hash(port->ends[0]) * 31 + port->ports[0];
}

static gboolean is_same_port(const void *first_argument, const void *second_argument)
{
    const dump_port_t *first = first_argument, *second = second_argument;
    return first->ends[0] == second->ends[0] && first->ports[0] == second->ports[0];
}

/* Each cable is listed at both its ends, which must agree. */
static bool pair_ports(const parser_t *parser)
{
    g_autoptr(GHashTable) claims = g_hash_table_new_full(hash_port, is_same_port, g_free, NULL); /* to their cables */
    GArray *cables = parser->dump->cables;
    int confirmed = 0;
    for (guint i = 0; i < parser->ports->len; i++) {
        const dump_port_t *port = &g_array_index(parser->ports, dump_port_t, i);
        dump_port_t back = dump_turned(*port);
        guint own = GPOINTER_TO_UINT(g_hash_table_lookup(claims, port));
        guint other = GPOINTER_TO_UINT(g_hash_table_lookup(claims, &back));
        if (own == 0 && other == 0) {
            g_array_append_vals(cables, port, 1);
            g_hash_table_insert(claims, g_memdup2(port, sizeof *port), GUINT_TO_POINTER(cables->len));
            g_hash_table_insert(claims, g_memdup2(&back, sizeof back), GUINT_TO_POINTER(cables->len));
            continue;
        }
        dump_port_t *cable = &g_array_index(cables, dump_port_t, MAX(own, other) - 1);
        if (own != other)
            return line_refuse(port->line, parser->error, "line %d has another cable in one of these two ports",
                               cable->line->number);
        confirmed += !is_same_port(port, cable);
        if (port->bandwidth > 0 && (cable->bandwidth == 0 || port->bandwidth < cable->bandwidth)) {
            cable->bandwidth = port->bandwidth;
            cable->rate = port->rate;
        }
    }
    if (confirmed < (int)cables->len)
        survey_note(parser->survey, "the dump may be cut short: it lists %d of its %u cables at one end only",
                    (int)cables->len - confirmed, cables->len);
    return true;
}

bool dump_parse(survey_t *survey, const GArray *listing, dump_t *dump, GError **error)
{
    *dump = (dump_t){g_ptr_array_new_with_free_func(g_free), g_array_new(FALSE, FALSE, sizeof(dump_port_t))};
    g_autoptr(GHashTable) by_id = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GArray) ports = g_array_new(FALSE, FALSE, sizeof(dump_port_t));
    parser_t parser = {.survey = survey, .dump = dump, .by_id = by_id, .ports = ports, .error = error};
    tally_t skipped = {0};
    for (guint i = 0; i < listing->len; i++) {
        parser.line = &g_array_index(listing, line_t, i);
        if (!read_line(&parser, parser.line->text, &skipped))
            return line_locate(parser.line, error);
        if (dump->nodes->len > MAX_NODES)
            return line_refuse(parser.line, error, "more nodes than the limit of %d", MAX_NODES);
    }
    for (guint i = 0; i < dump->nodes->len; i++) {
        const dump_node_t *node = dump->nodes->pdata[i];
        if (!node->description)
            return line_refuse(node->line, error, "'%.64s' has no record of its own: the dump is cut short", node->id);
    }
    if (skipped.count)
        survey_note(survey, "left out: %d line%s with no part in the dump, such as '%.80s'", skipped.count,
                    plural(skipped.count), skipped.example);
    return pair_ports(&parser);
}

void dump_clear(dump_t *dump)
{
    g_array_unref(dump->cables);
    g_ptr_array_unref(dump->nodes);
}
