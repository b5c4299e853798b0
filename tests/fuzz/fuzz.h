/* What the libFuzzer targets share. */
#ifndef RMASIM_TESTS_FUZZ_H
#define RMASIM_TESTS_FUZZ_H

#include "base/error.h"

#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Writes a file in a scratch folder, the only one that the line reader may open files in. The path lasts. */
const char *fuzz_file(const char *name, const void *data, size_t size);

/* Aborts unless a parser has either succeeded or said why not, and clears the error. Returns `succeeded`. */
bool fuzz_outcome(bool succeeded, GError **error);

#endif
