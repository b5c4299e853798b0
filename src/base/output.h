/* Writes users' output files whole or not at all. A pipe, a device or /dev/stdout is written as a stream. */
#ifndef RMASIM_BASE_OUTPUT_H
#define RMASIM_BASE_OUTPUT_H

#include "base/error.h"

#include <signal.h>
#include <zlib.h>

/* Refuses a path that output_write is bound to fail on. It creates nothing, and does not open a FIFO. */
bool output_check(const char *path, GError **error);

/* Whether it is a pipe, a device or a standard stream. */
bool output_is_stream(const char *path);

/* Whether writing `path` would replace the file `other`, which need not exist yet. False if either is NULL. */
bool output_replaces(const char *path, const char *other);

/* Follows symbolic links. If it fails, a file that was there is unchanged, and no other is left behind. */
bool output_write(const char *path, const GString *content, GError **error);

/* A private file with no name in the temporary folder, or -1 with errno. */
int output_scratch(void);

/* As output_write, for what is too large for memory: the content is all of that file. */
bool output_copy(const char *path, int file, GError **error);

/* As output_copy, for what `print` writes, which is gzipped if the path ends in .gz. `print` returns false if a write
 * fails, and may then set the error. */
bool output_print(const char *path, bool (*print)(gzFile file, void *context, GError **error), void *context,
                  GError **error);

/* Makes a Ctrl-C wait until a temporary name is gone. Returns the mask to restore. */
sigset_t output_hold_signals(void);

#endif
