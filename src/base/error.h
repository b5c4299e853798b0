/* Errors are GErrors whose message is one line for the user: "FILE:LINE: cause" where there is a file. */
#ifndef RMASIM_BASE_ERROR_H
#define RMASIM_BASE_ERROR_H

#include <glib.h>
#include <stdbool.h>

/* An error's code is the exit status that it leads to. */
enum { STATUS_RACES = 123, STATUS_STUCK = 124, STATUS_REFUSED = 125 };

#define RMASIM_ERROR g_quark_from_static_string("rmasim")

/* Sets a STATUS_REFUSED error and is false, for `return refuse(error, ...)`. */
#define refuse(error, ...) (g_set_error(error, RMASIM_ERROR, STATUS_REFUSED, __VA_ARGS__), false)

#endif
