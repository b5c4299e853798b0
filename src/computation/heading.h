/* The first line of this folder's files, which names the format and its version. */
#ifndef RMASIM_COMPUTATION_HEADING_H
#define RMASIM_COMPUTATION_HEADING_H

#include "base/lines.h"

/* Opens a file that begins with "FORMAT VERSION". `maker` is the command that writes such files. */
lines_t *heading_open(const char *path, const char *format, int version, const char *maker, GError **error);

/* Cuts the first word off a line, and returns it. It is empty at the end. */
char *heading_take_word(char **line_p);

#endif
