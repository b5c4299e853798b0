/* The passes of `rmasim run`, of which only the last is seen, and the computation that goes into them and comes out. */
#ifndef RMASIM_CLI_PASSES_H
#define RMASIM_CLI_PASSES_H

#include "carrier/carrier.h"
#include "cli/options.h"
#include "sites/ownership.h"

typedef struct {
    program_t program;
    int64_t fold_bytes;
    bool exact;
    int passes;
    bool is_lenient;
    code_patterns_t *patterns;
} run_request_t;

/* Prints any error, and returns the exit status. */
int passes_run(const options_t *options, const run_request_t *request);

#endif
