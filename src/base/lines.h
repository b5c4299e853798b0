/* Reads users' text files line by line: UTF-8, plain or gzipped, with LF or CRLF, with or without a byte-order mark. */
#ifndef RMASIM_BASE_LINES_H
#define RMASIM_BASE_LINES_H

#include "base/error.h"

enum { LINES_MAX_BYTES = 16 * 1024 * 1024 }; /* of one line */

typedef struct lines lines_t;

lines_t *lines_open(const char *path, GError **error);
void lines_close(lines_t *lines);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lines_t, lines_close)

/* From now on `#` is text like any other. */
void lines_keep_comments(lines_t *lines);

/* The next line that is not blank, without its `#` comment and outer blanks. The caller may change it, and it lasts
 * until the next call. Returns NULL at the end of the file, and on an error. */
char *lines_next(lines_t *lines, GError **error);

/* Of the line that lines_next gave last, from 1. */
int lines_number(const lines_t *lines);
const char *lines_path(const lines_t *lines);

/* Sets the error "FILE:LINE: ..." and returns false. */
bool lines_refuse(const lines_t *lines, GError **error, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Puts "FILE:LINE: " before an error that is already set, and returns false. */
bool lines_locate(const lines_t *lines, GError **error);

#endif
