/* libdw's own look-ups search a whole table for each address, need the .debug_aranges that clang does not write, and
 * miss Fortran's contained procedures. So the ranges are gathered here, once. */
#include "sites/symbols.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

/* Of the C++ runtime, whose header is for C++ only. */
char *demangle_cxx(const char *symbol, char *buffer, size_t *length, int *status) __asm__("__cxa_demangle");

/* The addresses of a symbol, a compilation unit or a function. */
typedef struct {
    uint64_t start, end;
    const char *symbol;
    Dwarf_Die die;
} span_t;

/* The arrays are of span_t, in order. */
struct symbols {
    Dwfl *session;
    Dwfl_Module *module;
    GArray *table;
    GArray *units;         /* NULL until they are needed */
    GHashTable *functions; /* an array for each unit that has been needed, by its Dwarf_CU */
    Dwarf_Addr bias;
    uint64_t main_address;
    bool uses_pmpi;
};

static bool has_checksum(const char *path, GElf_Word checksum)
{
    g_autoptr(GMappedFile) file =
        g_file_test(path, G_FILE_TEST_IS_REGULAR) ? g_mapped_file_new(path, FALSE, NULL) : NULL;
    return file &&
           crc32_z(0, (const Bytef *)g_mapped_file_get_contents(file), g_mapped_file_get_length(file)) == checksum;
}

/* Where gdb looks. libdw's standard search does too, but goes on to ask a server. */
static int find_debug_file(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base, const char *path,
                           const char *link, GElf_Word checksum, char **found_p)
{
    static const char *const places[][2] = {{"", ""}, {"", ".debug"}, {"/usr/lib/debug", ""}};
    int file = dwfl_build_id_find_debuginfo(module, data, name, base, path, link, checksum, found_p);
    g_autofree char *folder = g_path_get_dirname(name);
    for (size_t i = 0; file < 0 && link && checksum && i < G_N_ELEMENTS(places); i++) {
        g_autofree char *candidate = g_build_filename(places[i][0], folder, places[i][1], link, NULL);
        if (has_checksum(candidate, checksum) && (file = open(candidate, O_RDONLY | O_CLOEXEC)) >= 0)
            *found_p = strdup(candidate);
    }
    return file;
}

/* Of several names for one function the shortest comes last, and so is found: ARMCI_Put before PARMCI_Put. */
static int compare_spans(const void *left, const void *right)
{
    const span_t *a = left, *b = right;
    if (a->start != b->start || !a->symbol)
        return (a->start > b->start) - (a->start < b->start);
    size_t a_length = strlen(a->symbol), b_length = strlen(b->symbol);
    return a_length != b_length ? (a_length < b_length) - (a_length > b_length) : strcmp(b->symbol, a->symbol);
}

static span_t *find_span(GArray *spans, uint64_t address)
{
    guint low = 0;
    for (guint high = spans->len; low < high;) {
        guint middle = (low + high) / 2;
        if (g_array_index(spans, span_t, middle).start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    span_t *span = low ? &g_array_index(spans, span_t, low - 1) : NULL;
    return span && address < span->end ? span : NULL;
}

static void read_table(symbols_t *symbols)
{
    for (int i = 1, count = dwfl_module_getsymtab(symbols->module); i < count; i++) {
        GElf_Sym symbol;
        GElf_Addr address;
        GElf_Word section;
        const char *name = dwfl_module_getsym_info(symbols->module, i, &symbol, &address, &section, NULL, NULL);
        if (!name)
            continue;
        symbols->uses_pmpi |= g_str_has_prefix(name, "PMPI_");
        if (section == SHN_UNDEF || GELF_ST_TYPE(symbol.st_info) != STT_FUNC || !symbol.st_size)
            continue;
        if (g_str_equal(name, "main"))
            symbols->main_address = address;
        span_t span = {address, address + symbol.st_size, .symbol = name};
        g_array_append_val(symbols->table, span);
    }
    g_array_sort(symbols->table, compare_spans);
}

symbols_t *symbols_open(const char *path)
{
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = find_debug_file};
    Dwfl *session = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? dwfl_begin(&callbacks) : NULL;
    Dwfl_Module *module = session ? dwfl_report_elf(session, path, path, -1, 0, true) : NULL;
    if (!module) {
        dwfl_end(session);
        return NULL;
    }
    dwfl_report_end(session, NULL, NULL);
    symbols_t *symbols = g_new(symbols_t, 1);
    *symbols = (symbols_t){session, module, g_array_new(FALSE, FALSE, sizeof(span_t)),
                           .functions = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref)};
    read_table(symbols);
    return symbols;
}

void symbols_close(symbols_t *symbols)
{
    g_hash_table_unref(symbols->functions);
    g_clear_pointer(&symbols->units, g_array_unref);
    g_array_unref(symbols->table);
    dwfl_end(symbols->session);
    g_free(symbols);
}

const char *symbols_find_symbol(const symbols_t *symbols, uint64_t address, uint64_t *offset_p)
{
    const span_t *span = find_span(symbols->table, address);
    *offset_p = span ? address - span->start : 0;
    return span ? span->symbol : NULL;
}

bool symbols_use_pmpi(const symbols_t *symbols)
{
    return symbols->uses_pmpi;
}

/* Code that the linker has dropped starts at 0 or 1. */
static int add_spans(Dwarf_Die *die, void *spans)
{
    span_t span = {.die = *die};
    Dwarf_Addr base;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &span.start, &span.end)) > 0;)
        if (span.start > 1 && span.start < span.end)
            g_array_append_val(spans, span);
    return DWARF_CB_OK;
}

static Dwarf_Die *find_unit(symbols_t *symbols, uint64_t address)
{
    if (!symbols->units) {
        symbols->units = g_array_new(FALSE, FALSE, sizeof(span_t));
        Dwarf *dwarf = dwfl_module_getdwarf(symbols->module, &symbols->bias);
        Dwarf_Die die;
        for (Dwarf_CU *unit = NULL; dwarf && dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL) == 0;)
            add_spans(&die, symbols->units);
        g_array_sort(symbols->units, compare_spans);
    }
    span_t *span = find_span(symbols->units, address - symbols->bias);
    return span ? &span->die : NULL;
}

bool symbols_main_has_lines(symbols_t *symbols)
{
    return symbols->main_address && find_unit(symbols, symbols->main_address);
}

static Dwarf_Die *find_function(symbols_t *symbols, Dwarf_Die *unit, Dwarf_Addr address)
{
    GArray *functions = g_hash_table_lookup(symbols->functions, unit->cu);
    if (!functions) {
        functions = g_array_new(FALSE, FALSE, sizeof(span_t));
        dwarf_getfuncs(unit, add_spans, functions, 0);
        g_array_sort(functions, compare_spans);
        g_hash_table_insert(symbols->functions, unit->cu, functions);
    }
    span_t *span = find_span(functions, address);
    return span ? &span->die : NULL;
}

/* "Grid::exchange", without its parameters. NULL if it is no name of C++. */
static char *demangle(const char *symbol)
{
    int status;
    char *whole = symbol && g_str_has_prefix(symbol, "_Z") ? demangle_cxx(symbol, NULL, NULL, &status) : NULL;
    if (!whole)
        return NULL;
    const char *end = strrchr(whole, ')');
    for (int depth = 0; end && end > whole && (depth += (*end == ')') - (*end == '('));)
        end--;
    char *name = end ? g_strndup(whole, end - whole) : g_strdup(whole);
    free(whole);
    return name;
}

/* The compiler's copies of a function have names like "exchange.constprop.0". */
static char *name_symbol(const char *symbol)
{
    char *name = demangle(symbol);
    return name || !symbol ? name : g_strndup(symbol, strcspn(symbol, "."));
}

static const char *text_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static Dwarf_Word number_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number = 0;
    dwarf_formudata(dwarf_attr(die, name, &attribute), &number);
    return number;
}

static char *name_function(Dwarf_Die *function)
{
    char *name = demangle(text_of(function, DW_AT_linkage_name));
    return name ? name : g_strdup(text_of(function, DW_AT_name));
}

/* Finds the inlined function that `outer` calls at that address. */
static bool find_inlined(Dwarf_Die *outer, Dwarf_Addr address, Dwarf_Die *inlined)
{
    Dwarf_Die child;
    for (int end = dwarf_child(outer, &child); !end; end = dwarf_siblingof(&child, &child)) {
        int tag = dwarf_tag(&child);
        if (tag == DW_TAG_inlined_subroutine && dwarf_haspc(&child, address) > 0) {
            *inlined = child;
            return true;
        }
        if (tag == DW_TAG_lexical_block && find_inlined(&child, address, inlined))
            return true;
    }
    return false;
}

static char *whole_path(Dwarf_Die *unit, const char *source)
{
    const char *folder = text_of(unit, DW_AT_comp_dir);
    return source && folder && g_path_is_absolute(folder) ? g_canonicalize_filename(source, folder) : g_strdup(source);
}

/* `function` may be NULL. */
static void add_scopes(Dwarf_Die *unit, Dwarf_Die *function, Dwarf_Addr address, GArray *scopes)
{
    scope_t scope = {.function = function ? name_function(function) : NULL};
    Dwarf_Die inlined;
    Dwarf_Files *files;
    if (function && find_inlined(function, address, &inlined) && dwarf_getsrcfiles(unit, &files, NULL) == 0) {
        add_scopes(unit, &inlined, address, scopes);
        scope.source = whole_path(unit, dwarf_filesrc(files, number_of(&inlined, DW_AT_call_file), NULL, NULL));
        scope.line = (int)number_of(&inlined, DW_AT_call_line);
    } else {
        Dwarf_Line *line = dwarf_getsrc_die(unit, address);
        scope.source = line ? whole_path(unit, dwarf_linesrc(line, NULL, NULL)) : NULL;
        dwarf_lineno(line, &scope.line);
    }
    g_array_append_val(scopes, scope);
}

void symbols_find_scopes(symbols_t *symbols, uint64_t address, GArray *scopes)
{
    Dwarf_Die *unit = find_unit(symbols, address);
    if (unit)
        add_scopes(unit, find_function(symbols, unit, address - symbols->bias), address - symbols->bias, scopes);
    else
        g_array_append_vals(scopes, &(scope_t){0}, 1);
    scope_t *outermost = &g_array_index(scopes, scope_t, scopes->len - 1);
    uint64_t offset;
    if (!outermost->function)
        outermost->function = name_symbol(symbols_find_symbol(symbols, address, &offset));
}
