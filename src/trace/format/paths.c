#include "trace/format/paths.h"

#include <string.h>

#define DEFINITION "@path "

struct path_labels {
    GHashTable *by_path, *first_at; /* for printing: each path's label, and each place's first path */
    GHashTable *sites;              /* for reading: by label */
};

path_labels_t *path_labels_new(void)
{
    path_labels_t *labels = g_new(path_labels_t, 1);
    *labels = (path_labels_t){g_hash_table_new(NULL, NULL), g_hash_table_new(NULL, NULL), g_hash_table_new(NULL, NULL)};
    return labels;
}

void path_labels_free(path_labels_t *labels)
{
    g_hash_table_unref(labels->by_path);
    g_hash_table_unref(labels->first_at);
    g_hash_table_unref(labels->sites);
    g_free(labels);
}

static void append_text(GString *text, const char *plain)
{
    g_string_append_uri_escaped(text, plain ? plain : "", ":+,()[]<>", TRUE);
}

/* Before the last line of the text. */
static guint define(path_labels_t *labels, GString *text, const call_path_t *path)
{
    guint label = g_hash_table_size(labels->by_path) + 1;
    g_hash_table_insert(labels->by_path, (void *)path, GUINT_TO_POINTER(label));
    if (!g_hash_table_contains(labels->first_at, call_path_place(path)))
        g_hash_table_insert(labels->first_at, (void *)call_path_place(path), (void *)path);
    g_autoptr(GString) line = g_string_new(NULL);
    g_string_printf(line, "#" DEFINITION "%u", label);
    for (const frame_t *frame = path->frames; frame < path->frames + path->count; frame++) {
        append_text(g_string_append(line, frame->is_user ? " user=" : " library="), frame->function);
        append_text(g_string_append_c(line, '@'), frame_place(frame));
    }
    const char *before = memrchr(text->str, '\n', text->len - 1);
    g_string_insert(text, before ? before + 1 - text->str : 0, g_string_append_c(line, '\n')->str);
    return label;
}

void path_labels_print(path_labels_t *labels, GString *text, const call_path_t *path)
{
    guint label = GPOINTER_TO_UINT(g_hash_table_lookup(labels->by_path, path));
    if (!label)
        label = define(labels, text, path);
    if (g_hash_table_lookup(labels->first_at, call_path_place(path)) != path)
        g_string_append_printf(g_string_truncate(text, text->len - 1), " #@%u\n", label);
}

/* 0 if the word is none. */
static guint parse_label(const char *word)
{
    guint64 label = 0;
    g_ascii_string_to_unsigned(word, 10, 1, MAX_SITES, &label, NULL);
    return (guint)label;
}

/* A % that begins no escape stands for itself. The text can only shrink. */
static const char *unescape(char *text)
{
    g_autofree char *plain = g_uri_unescape_string(text, NULL);
    return plain ? memcpy(text, plain, strlen(plain) + 1) : text;
}

static bool parse_frame(char *word, frame_t *frame)
{
    char *function = strchr(word, '='), *place = strchr(word, '@');
    frame->is_user = g_str_has_prefix(word, "user=");
    if ((!frame->is_user && !g_str_has_prefix(word, "library=")) || !place || !place[1])
        return false;
    *place++ = '\0';
    frame->function = unescape(function + 1);
    const char *colon = strrchr(unescape(place), ':');
    bool is_line = colon && !colon[1 + strspn(colon + 1, "0123456789")];
    frame->source = is_line ? place : NULL;
    frame->address = is_line ? NULL : place;
    return true;
}

static bool read_definition(path_labels_t *labels, char *rest, names_t *sites, GError **error)
{
    g_autoptr(GArray) frames = g_array_new(FALSE, FALSE, sizeof(frame_t));
    char *position;
    const char *first = strtok_r(rest, " \t", &position);
    guint label = first ? parse_label(first) : 0;
    frame_t frame;
    for (char *word; label && (word = strtok_r(NULL, " \t", &position)); g_array_append_val(frames, frame))
        if (!parse_frame(word, &frame))
            return refuse(error, "the frame \"%.60s\" is not user=FUNCTION@PLACE or library=FUNCTION@PLACE", word);
    if (!frames->len)
        return refuse(error, "#" DEFINITION "needs a number from 1 to %d, and then its frames", MAX_SITES);
    unsigned site = names_number_path(sites, (frame_t *)frames->data, (int)frames->len);
    g_hash_table_insert(labels->sites, GUINT_TO_POINTER(label), GUINT_TO_POINTER(site));
    return site || names_refuse(error);
}

bool path_labels_read(path_labels_t *labels, char *comment, names_t *sites, unsigned *site_p, GError **error)
{
    guint label = *comment == '@' ? parse_label(comment + 1) : 0;
    *site_p = GPOINTER_TO_UINT(g_hash_table_lookup(labels->sites, GUINT_TO_POINTER(label)));
    return !g_str_has_prefix(comment, DEFINITION) ||
           read_definition(labels, comment + strlen(DEFINITION), sites, error);
}
