/* What an x86-64 ELF file asks of the dynamic loader. The file is not trusted. */
#ifndef RMASIM_CARRIER_FIBER_BINARY_H
#define RMASIM_CARRIER_FIBER_BINARY_H

#include <elf.h>
#include <glib.h>
#include <stdbool.h>

typedef struct {
    GMappedFile *file;
    const Elf64_Sym *symbols; /* the dynamic ones */
    size_t symbol_count;
    const char *strings;
    size_t string_bytes;
    const char *loader;     /* NULL for a library */
    int64_t variable_bytes; /* that can change once it is loaded */
    bool has_rpath, has_preinit, needs_executable_stack;
} binary_t;

/* Fails for any other file, and for one without section headers. It must be cleared whatever the result. */
bool binary_open(binary_t *binary, const char *path);
void binary_clear(binary_t *binary);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(binary_t, binary_clear)

const char *binary_symbol_name(const binary_t *binary, const Elf64_Sym *symbol);

/* Whether the text is anywhere in the file. */
bool binary_mentions(const binary_t *binary, const char *text);

#endif
