/* The program and the shared libraries that are loaded with it, as their dynamic sections describe them. */
#ifndef RMASIM_RANK_RUNTIME_MODULES_H
#define RMASIM_RANK_RUNTIME_MODULES_H

#include <link.h>
#include <stdbool.h>

/* In the order in which they were loaded, which is that in which symbols are looked up. */
#define FOR_EACH_MODULE(module) for (const struct link_map *module = _r_debug.r_map; module; module = module->l_next)

/* Whether the text is part of the name of a symbol or a library. */
bool module_mentions(const struct link_map *module, const char *text);

/* Whether it needs a library whose name begins so. */
bool module_needs(const struct link_map *module, const char *prefix);

/* Whether the library with that path only passes calls on to MPI: a shim, a language's bindings, or a PMPI tool. */
bool module_is_binding(const char *path);

/* A name may come more than once. `slot` is where the loader puts its address. */
typedef void import_visitor_t(const char *name, uintptr_t slot, void *context);
void module_visit_imports(const struct link_map *module, import_visitor_t *visit, void *context);

#endif
