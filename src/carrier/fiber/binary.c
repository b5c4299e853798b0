#include "carrier/fiber/binary.h"

/* NULL unless they are all in the file, and aligned. */
static const void *bytes_at(const binary_t *binary, uint64_t offset, uint64_t bytes, size_t alignment)
{
    size_t length = g_mapped_file_get_length(binary->file);
    return bytes && offset <= length && bytes <= length - offset && offset % alignment == 0
               ? g_mapped_file_get_contents(binary->file) + offset
               : NULL;
}

static const char *text_at(const binary_t *binary, uint64_t offset, uint64_t bytes)
{
    const char *text = bytes_at(binary, offset, bytes, 1);
    return text && text[bytes - 1] == '\0' ? text : NULL;
}

static void read_dynamic(binary_t *binary, const Elf64_Phdr *segment)
{
    const Elf64_Dyn *entries = bytes_at(binary, segment->p_offset, segment->p_filesz, sizeof(uint64_t));
    for (size_t i = 0; entries && i < segment->p_filesz / sizeof *entries; i++) {
        binary->has_rpath |= entries[i].d_tag == DT_RPATH;
        binary->has_preinit |= entries[i].d_tag == DT_PREINIT_ARRAY;
    }
}

static bool read_segments(binary_t *binary, const Elf64_Ehdr *header)
{
    const uint64_t beyond_memory = UINT64_C(1) << 46;
    const Elf64_Phdr *segments =
        bytes_at(binary, header->e_phoff, header->e_phnum * sizeof *segments, sizeof(uint64_t));
    for (int i = 0; segments && i < header->e_phnum; i++) {
        const Elf64_Phdr *segment = &segments[i];
        int64_t bytes = (int64_t)MIN(segment->p_memsz, beyond_memory);
        if ((segment->p_type == PT_LOAD && segment->p_flags & PF_W) || segment->p_type == PT_TLS)
            binary->variable_bytes += bytes;
        else if (segment->p_type == PT_GNU_RELRO)
            binary->variable_bytes -= bytes;
        else if (segment->p_type == PT_GNU_STACK)
            binary->needs_executable_stack = segment->p_flags & PF_X;
        else if (segment->p_type == PT_INTERP)
            binary->loader = text_at(binary, segment->p_offset, segment->p_filesz);
        else if (segment->p_type == PT_DYNAMIC)
            read_dynamic(binary, segment);
    }
    return segments;
}

static bool read_symbols(binary_t *binary, const Elf64_Ehdr *header)
{
    const Elf64_Shdr *sections =
        bytes_at(binary, header->e_shoff, header->e_shnum * sizeof *sections, sizeof(uint64_t));
    for (int i = 0; sections && i < header->e_shnum; i++) {
        if (sections[i].sh_type != SHT_DYNSYM || sections[i].sh_link >= header->e_shnum)
            continue;
        const Elf64_Shdr *strings = &sections[sections[i].sh_link];
        binary->symbols = bytes_at(binary, sections[i].sh_offset, sections[i].sh_size, sizeof(uint64_t));
        binary->symbol_count = sections[i].sh_size / sizeof *binary->symbols;
        binary->strings = text_at(binary, strings->sh_offset, strings->sh_size);
        binary->string_bytes = strings->sh_size;
    }
    return binary->symbols && binary->strings;
}

bool binary_open(binary_t *binary, const char *path)
{
    *binary = (binary_t){.file = g_mapped_file_new(path, FALSE, NULL)};
    const Elf64_Ehdr *header = binary->file ? bytes_at(binary, 0, sizeof *header, 1) : NULL;
    return header && memcmp(header->e_ident, ELFMAG, SELFMAG) == 0 && header->e_ident[EI_CLASS] == ELFCLASS64 &&
           header->e_machine == EM_X86_64 && read_segments(binary, header) && read_symbols(binary, header);
}

void binary_clear(binary_t *binary)
{
    g_clear_pointer(&binary->file, g_mapped_file_unref);
}

const char *binary_symbol_name(const binary_t *binary, const Elf64_Sym *symbol)
{
    return symbol->st_name < binary->string_bytes ? binary->strings + symbol->st_name : "";
}

bool binary_mentions(const binary_t *binary, const char *text)
{
    return memmem(g_mapped_file_get_contents(binary->file), g_mapped_file_get_length(binary->file), text, strlen(text));
}
