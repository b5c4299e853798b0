/* The functions and source lines of an executable or a shared library. They come from the file itself, or from a
 * separate debug file on this machine, and never from a server. */
#ifndef RMASIM_SITES_SYMBOLS_H
#define RMASIM_SITES_SYMBOLS_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct symbols symbols_t;

/* NULL if the file cannot be read, or rmasim was built without libdw. The other functions need a file. */
symbols_t *symbols_open(const char *path);
void symbols_close(symbols_t *symbols);

/* A function that is at work at an address, and the line that it has come to. */
typedef struct {
    char *function; /* or NULL */
    char *source;   /* the whole path, or NULL */
    int line;
} scope_t;

/* Appends a scope_t for each function that was inlined there, innermost first, and one for the function that has the
 * code. The caller frees their texts. */
void symbols_find_scopes(symbols_t *symbols, uint64_t address, GArray *scopes);

/* The linker's name for the function, or NULL. */
const char *symbols_find_symbol(const symbols_t *symbols, uint64_t address, uint64_t *offset_p);

/* Whether `main` was compiled with -g. */
bool symbols_main_has_lines(symbols_t *symbols);

/* Whether it calls MPI by the names for tools, which begin with PMPI_. */
bool symbols_use_pmpi(const symbols_t *symbols);

#endif
