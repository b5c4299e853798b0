#include "rank/runtime/modules.h"

#include <string.h>

/* 0 if it has no such entry. */
static uintptr_t value_of(const struct link_map *module, int tag)
{
    for (const ElfW(Dyn) *entry = module->l_ld; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

/* The loader relocates the entries, unless the section is read-only. */
static const void *table_of(const struct link_map *module, int tag)
{
    uintptr_t address = value_of(module, tag);
    return (const void *)(address && address < module->l_addr ? module->l_addr + address : address);
}

bool module_mentions(const struct link_map *module, const char *text)
{
    const char *strings = table_of(module, DT_STRTAB);
    return strings && memmem(strings, value_of(module, DT_STRSZ), text, strlen(text));
}

bool module_needs(const struct link_map *module, const char *prefix)
{
    const char *strings = table_of(module, DT_STRTAB);
    for (const ElfW(Dyn) *entry = module->l_ld; strings && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_NEEDED && strncmp(strings + entry->d_un.d_val, prefix, strlen(prefix)) == 0)
            return true;
    return false;
}

bool module_is_binding(const char *path)
{
    if (strstr(path, "/libmpi"))
        return true;
    FOR_EACH_MODULE(module)
    if (*path && strcmp(module->l_name, path) == 0)
        return module_mentions(module, "PMPI_");
    return false;
}

void module_visit_imports(const struct link_map *module, import_visitor_t *visit, void *context)
{
    static const int tables[][2] = {{DT_RELA, DT_RELASZ}, {DT_JMPREL, DT_PLTRELSZ}};
    const char *strings = table_of(module, DT_STRTAB);
    const ElfW(Sym) *symbols = table_of(module, DT_SYMTAB);
    for (size_t table = 0; strings && symbols && table < sizeof tables / sizeof *tables; table++) {
        const ElfW(Rela) *relocations = table_of(module, tables[table][0]);
        size_t count = relocations ? value_of(module, tables[table][1]) / sizeof *relocations : 0;
        for (size_t i = 0; i < count; i++) {
            const ElfW(Sym) *symbol = &symbols[ELF64_R_SYM(relocations[i].r_info)];
            if (symbol->st_name && symbol->st_shndx == SHN_UNDEF)
                visit(strings + symbol->st_name, module->l_addr + relocations[i].r_offset, context);
        }
    }
}
