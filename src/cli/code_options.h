/* The options of `run` and `record` that say whose code is whose. */
#ifndef RMASIM_CLI_CODE_OPTIONS_H
#define RMASIM_CLI_CODE_OPTIONS_H

#include "cli/cli.h"
#include "sites/ownership.h"

static inline void code_options_add(GOptionContext *context, code_patterns_t *patterns)
{
    const GOptionEntry entries[] = {{"library-code", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &patterns->library,
                                     "Report the costs of matching functions or files at their callers", "PATTERN"},
                                    {"user-code", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &patterns->user,
                                     "Report costs at the lines of matching functions or files", "PATTERN"},
                                    {0}};
    cli_add_entries(context, entries);
}

#endif
