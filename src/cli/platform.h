/* The actions of `rmasim platform`. Each gets the arguments from its own name on. */
#ifndef RMASIM_CLI_PLATFORM_H
#define RMASIM_CLI_PLATFORM_H

#include "cli/cli.h"

bool cli_platform_new(char **argv, GError **error);
bool cli_platform_import(char **argv, GError **error);
bool cli_platform_check(char **argv, GError **error);

#endif
