#include "platform/reader.h"

#include "base/words.h"
#include "platform/file_kind.h"

#include <errno.h>
#include <libxml/SAX2.h>
#include <libxml/parser.h>
#include <libxml/parserInternals.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

int element_line(const xmlNode *element)
{
    return GPOINTER_TO_INT(element->_private);
}

bool element_is(const xmlNode *element, const char *name)
{
    return g_str_equal(element->name, name);
}

const char *element_text(const xmlNode *element, const char *attribute)
{
    for (const xmlAttr *candidate = element->properties; candidate; candidate = candidate->next)
        if (g_str_equal(candidate->name, attribute) && candidate->children && candidate->children->content)
            return (const char *)candidate->children->content;
    return "";
}

bool reader_refuse(reader_t *reader, const xmlNode *element, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *cause = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return refuse(reader->error, "%s:%d: %s", reader->platform->path, element_line(element), cause);
}

void reader_warn(reader_t *reader, const xmlNode *element, const char *format, ...)
{
    if (!g_hash_table_add(reader->warnings, g_strdup(format)))
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    fprintf(stderr, "rmasim: warning: %s:%d: %s\n", reader->platform->path, element_line(element), text);
}

void *reader_keep(reader_t *reader, void *memory)
{
    g_ptr_array_add(reader->platform->owned, memory);
    return memory;
}

wiring_t *reader_new_wiring(const reader_t *reader)
{
    wiring_t *wiring = wiring_new((int)reader->platform->hosts->len);
    for (int i = 0; i < wiring->hosts; i++)
        g_ptr_array_add(wiring->names, (char *)platform_host(reader->platform, i)->host.name);
    return wiring;
}

const zone_t *zone_common(const zone_t *first, const zone_t *second)
{
    for (; first; first = first->parent)
        for (const zone_t *zone = second; zone; zone = zone->parent)
            if (zone == first)
                return zone;
    return NULL;
}

typedef struct {
    const char *path;
    GError *fault; /* the first: later ones follow from it */
} parse_t;

static void note_fault(xmlParserCtxt *parser, int line, const char *cause)
{
    parse_t *parse = parser->_private;
    g_autofree char *one_line = g_strchomp(g_strdelimit(g_strdup(cause), "\n", ' '));
    if (!parse->fault)
        (void)refuse(&parse->fault, "%s:%d: %s", parse->path, MAX(line, 1), one_line);
}

static void on_error(void *parser, const xmlError *error)
{
    if (error->level >= XML_ERR_ERROR)
        note_fault(parser, error->line, error->message ? error->message : "the XML is malformed");
}

static void stop(xmlParserCtxt *parser, const char *cause)
{
    note_fault(parser, xmlSAX2GetLineNumber(parser), cause);
    xmlStopParser(parser);
}

// NOLINTNEXTLINE(readability-non-const-parameter): libxml2's signature
static void on_entity(void *parser, G_GNUC_UNUSED const xmlChar *name, G_GNUC_UNUSED int type,
                      G_GNUC_UNUSED const xmlChar *public_id, G_GNUC_UNUSED const xmlChar *system_id,
                      G_GNUC_UNUSED xmlChar *content)
{
    stop(parser, "XML entities are not read: write their text in place");
}

static void on_attribute_declaration(void *parser, G_GNUC_UNUSED const xmlChar *element,
                                     G_GNUC_UNUSED const xmlChar *name, G_GNUC_UNUSED int type, G_GNUC_UNUSED int use,
                                     G_GNUC_UNUSED const xmlChar *value, xmlEnumeration *choices)
{
    xmlFreeEnumeration(choices);
    stop(parser, "attributes declared in the DOCTYPE are not read: write their values in place");
}

/* libxml2's own line number is that of the tag's end, and stops at 65535. */
static void on_element(void *context, const xmlChar *name, const xmlChar *prefix, const xmlChar *uri, int space_count,
                       const xmlChar **spaces, int attribute_count, int defaulted, const xmlChar **attributes)
{
    xmlParserCtxt *parser = context;
    if (parser->nodeNr >= PLATFORM_MAX_NESTING) {
        g_autofree char *cause = g_strdup_printf("elements nest deeper than the limit of %d", PLATFORM_MAX_NESTING);
        stop(parser, cause);
        return;
    }
    int line = xmlSAX2GetLineNumber(parser);
    for (const xmlChar *at = parser->input->cur; at > parser->input->base && *at != '<'; at--)
        line -= at[-1] == '\n';
    xmlSAX2StartElementNs(parser, name, prefix, uri, space_count, spaces, attribute_count, defaulted, attributes);
    if (parser->node)
        parser->node->_private = GINT_TO_POINTER(line);
}

/* Before libxml2 has spent time and memory on them. */
static bool check_tags(const char *path, const char *text, size_t length, GError **error)
{
    size_t tags = 0;
    for (size_t i = 0; i < length; i++)
        tags += text[i] == '<';
    return tags <= PLATFORM_MAX_TAGS || refuse(error, "%s: more tags than the limit of %d", path, PLATFORM_MAX_TAGS);
}

xmlDoc *reader_parse_document(const char *path, const char *text, size_t length, GError **error)
{
    if (!check_tags(path, text, length, error))
        return NULL;
    parse_t parse = {.path = path};
    xmlParserCtxt *parser = xmlNewParserCtxt();
    parser->_private = &parse;
    parser->sax->startElementNs = on_element;
    parser->sax->entityDecl = on_entity;
    parser->sax->attributeDecl = on_attribute_declaration;
    /* Its error is const only from libxml2 2.12 on. Faults of encoding go to the global handler. */
    parser->sax->serror = (xmlStructuredErrorFunc)on_error;
    xmlSetStructuredErrorFunc(parser, (xmlStructuredErrorFunc)on_error);
    xmlDoc *document = xmlCtxtReadMemory(parser, text, (int)length, NULL, NULL, XML_PARSE_NONET | XML_PARSE_NOCDATA);
    xmlSetStructuredErrorFunc(NULL, NULL);
    if (!document)
        note_fault(parser, 1, "the file is empty");
    xmlFreeParserCtxt(parser);
    if (parse.fault) {
        xmlFreeDoc(document);
        g_propagate_error(error, parse.fault);
        return NULL;
    }
    return document;
}

static int compare_hosts(const void *first, const void *second)
{
    return strverscmp(((const platform_host_t *)first)->host.name, ((const platform_host_t *)second)->host.name);
}

/* Most platforms are in order as they are, and sorting would be a third of the time that a large one takes to read. */
static void sort_hosts(platform_t *platform)
{
    for (int i = 1; i < (int)platform->hosts->len; i++) {
        if (compare_hosts(platform_host(platform, i - 1), platform_host(platform, i)) > 0) {
            g_array_sort(platform->hosts, compare_hosts);
            return;
        }
    }
}

/* Replaces the error, if the file is of a kind that a platform can be made from. */
static void point_to_import(const char *path, file_kind_t kind, GError **error)
{
    if (kind == FILE_UNKNOWN || kind == FILE_XML)
        return;
    g_autofree char *word = words_quote((char *[]){(char *)path, NULL});
    g_clear_error(error);
    if (file_kind_advice(kind))
        (void)refuse(error, "%s is %s, not a platform: %s", path, file_kind_name(kind), file_kind_advice(kind));
    else
        (void)refuse(error, "%s is %s, not a platform: %smake one with `rmasim platform import %s -o cluster.xml`",
                     path, file_kind_name(kind), kind == FILE_HOSTS ? "give it to --hostfile, or " : "", word);
}

static bool read_root(platform_t *platform, xmlNode *root, GError **error)
{
    g_autoptr(GHashTable) points = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    g_autoptr(GHashTable) traces = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) routes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) warnings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) connections = g_ptr_array_new();
    reader_t reader = {platform, error, points, traces, routes, warnings, connections, 0, 0, NULL};
    if (element_is(root, "topology")) {
        point_to_import(platform->path, FILE_HWLOC, error);
        return false;
    }
    if (!element_is(root, "platform"))
        return reader_refuse(&reader, root, "expected SimGrid's <platform>, not <%s>", root->name);
    if (!schema_check(&reader, root) || !clusters_check_limits(&reader, root) || !zones_read(&reader, root))
        return false;
    for (guint i = 0; i < connections->len; i++)
        if (!traces_connect(&reader, connections->pdata[i]))
            return false;
    if (platform->hosts->len == 0)
        return reader_refuse(&reader, root, "the platform has no host");
    if (!subnet_zone_read(&reader, root))
        return false;
    if (!platform->wiring)
        platform->wiring = reader.cluster ? clusters_wire(&reader) : groups_recognize(&reader, root);
    sort_hosts(platform);
    return true;
}

platform_t *platform_parse(const char *path, const char *text, size_t length, GError **error)
{
    xmlDoc *document = reader_parse_document(path, text, length, error);
    if (!document) {
        point_to_import(path, file_kind(text, length), error);
        return NULL;
    }
    platform_t *platform = g_new(platform_t, 1);
    *platform = (platform_t){
        .path = g_strdup(path),
        .hosts = g_array_new(FALSE, FALSE, sizeof(platform_host_t)),
        .links = g_hash_table_new(g_str_hash, g_str_equal),
        .xml = g_string_new("<?xml version=\"1.0\"?><!DOCTYPE platform SYSTEM \"https://simgrid.org/simgrid.dtd\">"),
        .source_lines = g_array_new(FALSE, FALSE, sizeof(int)),
        .names = g_string_chunk_new(4096),
        .owned = g_ptr_array_new_with_free_func(g_free),
    };
    if (!read_root(platform, xmlDocGetRootElement(document), error))
        g_clear_pointer(&platform, platform_free);
    xmlFreeDoc(document);
    return platform;
}

/* XML allows nothing before its declaration, but people leave blanks there. They move behind it, and keep the lines. */
static void move_leading_blanks(GString *text)
{
    char *start = text->str + (g_str_has_prefix(text->str, "\xef\xbb\xbf") ? 3 : 0);
    size_t count = strspn(start, " \t\r\n");
    const char *end = count && g_str_has_prefix(start + count, "<?xml") ? strstr(start, "?>") : NULL;
    if (!end)
        return;
    g_autofree char *blanks = g_strndup(start, count);
    size_t length = end + 2 - (start + count);
    memmove(start, start + count, length);
    memcpy(start + length, blanks, count);
}

GString *platform_read_text(const char *path, GError **error)
{
    /* Not g_file_get_contents, which has no limit. */
    g_autoptr(GString) text = g_string_new(NULL);
    FILE *file = fopen(path, "re");
    struct stat status;
    bool is_too_large = file && fstat(fileno(file), &status) == 0 && status.st_size > PLATFORM_MAX_FILE_BYTES;
    char chunk[BUFSIZ];
    for (size_t count; file && !is_too_large && (count = fread(chunk, 1, sizeof chunk, file));)
        if (!(is_too_large = text->len + count > PLATFORM_MAX_FILE_BYTES))
            g_string_append_len(text, chunk, (gssize)count);
    int failure = !file || ferror(file) ? errno : 0;
    if (file)
        fclose(file);

    move_leading_blanks(text);
    if (failure)
        (void)refuse(error, "%s: %s", path, g_strerror(failure));
    else if (is_too_large)
        (void)refuse(error, "%s: the file is larger than the limit of %d MiB", path, PLATFORM_MAX_FILE_BYTES >> 20);
    else
        return g_steal_pointer(&text);
    return NULL;
}

platform_t *platform_read(const char *path, GError **error)
{
    g_autoptr(GString) text = platform_read_text(path, error);
    return text ? platform_parse(path, text->str, text->len, error) : NULL;
}

void platform_free(platform_t *platform)
{
    if (!platform)
        return;
    wiring_free(platform->wiring);
    g_ptr_array_unref(platform->owned);
    g_string_chunk_free(platform->names);
    g_array_unref(platform->source_lines);
    g_string_free(platform->xml, TRUE);
    g_hash_table_unref(platform->links);
    g_array_unref(platform->hosts);
    g_free(platform->path);
    g_free(platform);
}
