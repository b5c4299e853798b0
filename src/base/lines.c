#include "base/lines.h"

#include <errno.h>
#include <string.h>
#include <zlib.h>

enum { CHUNK_BYTES = 16 * 1024 };

struct lines {
    char *path;
    gzFile file;
    GString *buffer; /* gzgets would hide NUL bytes */
    size_t consumed; /* of the buffer */
    int number;
    bool keeps_comments;
};

lines_t *lines_open(const char *path, GError **error)
{
    gzFile file = gzopen(path, "rbe");
    if (!file) {
        (void)refuse(error, "%s: %s", path, g_strerror(errno));
        return NULL;
    }
    lines_t *lines = g_new(lines_t, 1);
    *lines = (lines_t){.path = g_strdup(path), .file = file, .buffer = g_string_new(NULL)};
    return lines;
}

void lines_close(lines_t *lines)
{
    if (!lines)
        return;
    gzclose(lines->file);
    g_string_free(lines->buffer, TRUE);
    g_free(lines->path);
    g_free(lines);
}

void lines_keep_comments(lines_t *lines)
{
    lines->keeps_comments = true;
}

int lines_number(const lines_t *lines)
{
    return lines->number;
}

const char *lines_path(const lines_t *lines)
{
    return lines->path;
}

bool lines_locate(const lines_t *lines, GError **error)
{
    g_prefix_error(error, "%s:%d: ", lines->path, lines->number);
    return false;
}

bool lines_refuse(const lines_t *lines, GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(RMASIM_ERROR, STATUS_REFUSED, format, arguments));
    va_end(arguments);
    return lines_locate(lines, error);
}

/* Appends to the buffer. Returns the number of bytes, which is 0 at the end of the file, or -1. */
static int read_chunk(lines_t *lines, GError **error)
{
    GString *buffer = g_string_erase(lines->buffer, 0, (gssize)lines->consumed);
    lines->consumed = 0;
    size_t kept = buffer->len;
    int count = gzread(lines->file, g_string_set_size(buffer, kept + CHUNK_BYTES)->str + kept, CHUNK_BYTES);
    g_string_set_size(buffer, kept + MAX(count, 0));
    if (count > 0)
        return count;

    int status;
    const char *message = gzerror(lines->file, &status); /* it begins with the path */
    if (status == Z_OK)
        return 0;
    (void)refuse(error, "%s%s", message, status == Z_ERRNO ? "" : ": the gzip data is damaged");
    return -1;
}

/* The next line as the file has it, less its line feed. */
static char *next_raw(lines_t *lines, size_t *length_p, GError **error)
{
    size_t length = 0;
    bool terminated;
    for (;;) {
        const char *start = lines->buffer->str + lines->consumed;
        size_t available = lines->buffer->len - lines->consumed;
        const char *end = memchr(start + length, '\n', available - length);
        terminated = end != NULL;
        length = end ? (size_t)(end - start) : available;
        if (terminated || length > LINES_MAX_BYTES)
            break;
        int count = read_chunk(lines, error);
        if (count < 0 || (count == 0 && length == 0))
            return NULL;
        if (count == 0)
            break;
    }
    char *line = lines->buffer->str + lines->consumed;
    line[length] = '\0';
    lines->consumed += length + terminated;
    lines->number += lines->number < G_MAXINT;
    *length_p = length;
    return line;
}

static bool check_raw(const lines_t *lines, const char *line, size_t length, GError **error)
{
    if (lines->number == 1 && (g_str_has_prefix(line, "\xff\xfe") || g_str_has_prefix(line, "\xfe\xff")))
        return lines_refuse(lines, error, "the file is in UTF-16: save it as UTF-8");
    if (strlen(line) < length)
        return lines_refuse(lines, error, "a NUL byte: the file is binary or in UTF-16, and must be UTF-8 text");
    if (length > LINES_MAX_BYTES)
        return lines_refuse(lines, error, "the line is longer than the limit of %d MiB", LINES_MAX_BYTES >> 20);
    const char *carriage_return = strchr(line, '\r');
    if (carriage_return && carriage_return[strspn(carriage_return, "\r \t")])
        return lines_refuse(lines, error, "a carriage return inside the line: save the file with LF or CRLF endings");
    return true;
}

static bool is_graphic(char character)
{
    return character > ' ' && character < 0x7f;
}

char *lines_next(lines_t *lines, GError **error)
{
    size_t length;
    for (char *line; (line = next_raw(lines, &length, error));) {
        /* Most lines have nothing to refuse or to cut off. */
        if (is_graphic(line[0]) && is_graphic(line[length - 1]) && length <= LINES_MAX_BYTES &&
            strcspn(line, "\r#") == length)
            return line;
        if (!check_raw(lines, line, length, error))
            return NULL;
        /* Files that were joined have a mark on later lines too. */
        if (strncmp(line, "\xef\xbb\xbf", 3) == 0)
            line += 3;
        if (!lines->keeps_comments)
            *strchrnul(line, '#') = '\0';
        if (*g_strstrip(line))
            return line;
    }
    return NULL;
}
