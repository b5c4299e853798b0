/* Puts a shim in the place of the program's MPI library.
 *
 * Only the rank's library is preloaded. The shims have the real libraries' names, in a folder that is first in
 * LD_LIBRARY_PATH, so the loader gives each its place in the program's own order, behind any PMPI tool. But DT_RPATH
 * and absolute paths come before that variable, and scripts may change it. This file deals with those. */
#ifndef RMASIM_RANK_RUNTIME_LOADING_H
#define RMASIM_RANK_RUNTIME_LOADING_H

#include <stdbool.h>

/* For the first constructor. If a real MPI library has been loaded, it starts the program again with the shim preloaded
 * too, and does not return. */
void loading_correct(char **argv, char **environment);

/* Whether the program, or a library that is loaded by now, needs an MPI library. */
bool loading_links_mpi(void);

/* Its place in the environment, or NULL. It works before libc is initialized. */
char **loading_find_variable(char **environment, const char *name);

#endif
