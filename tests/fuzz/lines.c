/* A text file, plain or gzipped, with and without its comments. */
#include "fuzz.h"

#include "base/lines.h"

static void read_all(const char *path, bool keeps_comments)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(lines_t) lines = lines_open(path, &error);
    if (keeps_comments)
        lines_keep_comments(lines);
    int previous = 0;
    for (const char *line; (line = lines_next(lines, &error)); previous = lines_number(lines)) {
        g_assert(!error && lines_number(lines) > previous);
        g_assert(*line && !g_ascii_isspace(*line) && !strpbrk(line, keeps_comments ? "\r\n" : "\r\n#"));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *path = fuzz_file("text", data, size);
    read_all(path, false);
    read_all(path, true);
    return 0;
}
