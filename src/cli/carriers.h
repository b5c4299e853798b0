/* The choice between processes and fibers. */
#ifndef RMASIM_CLI_CARRIERS_H
#define RMASIM_CLI_CARRIERS_H

#include "cli/options.h"
#include "cli/passes.h"

/* `wish` is the text of --carrier, or NULL. It sets the carrier and its reason in `options`.
 *
 * For fibers this process becomes the program's, where the subcommand begins again with the same `argv`. So nothing may
 * have been read or written yet. */
bool carriers_choose(const char *wish, const run_request_t *request, char **argv, options_t *options, GError **error);

/* A new one of the kind that was chosen. */
carrier_t *carriers_new(int ranks, GError **error);

#endif
