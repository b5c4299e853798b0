/* Quantities with units, spelled as in SimGrid's platforms: 1.5us, 100Gbps, 12.5GBps, 64KiB, 10Gf. */
#ifndef RMASIM_BASE_UNITS_H
#define RMASIM_BASE_UNITS_H

#include "base/error.h"

/* Values are in seconds, bytes, bytes a second, flops a second, events a second (Hz, kHz, MHz), and plain. */
typedef enum { UNIT_TIME, UNIT_SIZE, UNIT_BANDWIDTH, UNIT_SPEED, UNIT_RATE, UNIT_NONE } unit_kind_t;

/* Reads a finite number that is not negative, in any locale, with blanks allowed before the unit. Only 0 and a size
 * may go without a unit. The error says what was expected, and leaves file and line to the caller. */
bool units_parse(const char *text, unit_kind_t kind, double *value_p, GError **error);

typedef struct {
    char text[32];
} unit_text_t;

/* Four significant digits and the unit that suits them, such as "1.25 ms". units_parse reads it back. */
unit_text_t units_format(double value, unit_kind_t kind);

/* For files and commands: no blank, and no digit lost, such as "1.25ms". For g_free. */
char *units_spell(double value, unit_kind_t kind);

#endif
