#include "carrier/fiber/inspection.h"

#include "carrier/fiber/binary.h"
#include "carrier/fiber/context.h"
#include "carrier/fiber/imports.h"
#include "carrier/fiber/stacks.h"
#include "carrier/limits.h"
#include "carrier/program.h"
#include "command/fibers.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <sys/stat.h>

#ifdef __SANITIZE_ADDRESS__
enum { IS_SANITIZED = true };
#else
enum { IS_SANITIZED = false };
#endif

typedef struct {
    needs_t needs;
    void *libc;
    GHashTable *unprovided; /* imports that some other library than libc must define, and who has them */
    bool calls_mpi;
} inspection_t;

static bool is_same_file(const char *path, const char *other_path)
{
    struct stat one, other;
    return stat(path, &one) == 0 && stat(other_path, &other) == 0 && one.st_dev == other.st_dev &&
           one.st_ino == other.st_ino;
}

/* Whether it is the file from which this process has that symbol. */
static bool is_own_library(const inspection_t *inspection, const char *path, const char *symbol)
{
    Dl_info own;
    return path && dladdr(dlsym(inspection->libc, symbol), &own) && is_same_file(path, own.dli_fname);
}

/* rmasim.h looks its functions up. */
static bool is_for_marks(const binary_t *binary, const char *name)
{
    return g_str_equal(name, "dlsym") &&
           (binary_mentions(binary, "rmasim_charge_v1") || binary_mentions(binary, "rmasim_sample_v1"));
}

static bool refuse_import(const char *user, const char *name, GError **error)
{
    return refuse(error, "%s uses %s, which is not known to be safe among fibers", user, name);
}

/* The linker gives a program its own definition of each variable that it imports. */
static bool check_symbol(inspection_t *inspection, const binary_t *binary, const char *user, const Elf64_Sym *symbol,
                         GError **error)
{
    const char *name = binary_symbol_name(binary, symbol);
    bool is_import = symbol->st_shndx == SHN_UNDEF;
    if (!*name || ELF64_ST_BIND(symbol->st_info) == STB_LOCAL)
        return true;
    if (g_str_has_prefix(name, "_gfortran_"))
        return refuse(error, "%s uses Fortran's runtime, which keeps its units and signals for the whole process",
                      user);
    if (is_import && g_str_has_prefix(name, "__tsan_"))
        return refuse(error, "%s was built with -fsanitize=thread, which needs a process for each rank", user);
    if (is_import && g_str_has_prefix(name, "PMPI_") && !g_str_has_prefix(user, "libmpi"))
        return refuse(error, "%s has a profiling tool, which calls %s", user, name);
    inspection->needs.opens_files |= is_import && imports_opens_files(name);
    inspection->calls_mpi |= is_import && g_str_has_prefix(name, "MPI_");
    if (dlsym(inspection->libc, name)) {
        if (!is_import && ELF64_ST_TYPE(symbol->st_info) != STT_OBJECT)
            return refuse(error, "%s replaces %s of the C library", user, name);
        return imports_libc_is_safe(name) || is_for_marks(binary, name) || refuse_import(user, name, error);
    }
    if (is_import && !imports_cxx_is_safe(name))
        return refuse_import(user, name, error);
    if (is_import && ELF64_ST_BIND(symbol->st_info) != STB_WEAK && !imports_libc_is_safe(name))
        g_hash_table_insert(inspection->unprovided, g_strdup(name), g_strdup(user));
    return true;
}

static bool check_binary(inspection_t *inspection, const binary_t *binary, const char *name, GError **error)
{
    for (size_t i = 0; i < binary->symbol_count; i++)
        if (!check_symbol(inspection, binary, name, &binary->symbols[i], error))
            return false;
    if (binary->has_preinit)
        return refuse(error, "%s runs code before its libraries start, as sanitizers do", name);
    return !binary->needs_executable_stack || refuse(error, "%s needs an executable stack", name);
}

static bool open_binary(binary_t *binary, const char *path, GError **error)
{
    return binary_open(binary, path) || refuse(error, "the symbols of %s cannot be read", path);
}

static bool check_program(inspection_t *inspection, const char *path, GError **error)
{
    g_auto(binary_t) binary = {0};
    g_autofree char *name = g_path_get_basename(path);
    if (!open_binary(&binary, path, error) || !check_binary(inspection, &binary, name, error))
        return false;
    inspection->needs.variable_bytes += binary.variable_bytes;
    if (binary.has_rpath)
        return refuse(error,
                      "%s has an RPATH, which would hold for rmasim's libraries too; link it with "
                      "-Wl,--enable-new-dtags",
                      name);
    return is_own_library(inspection, binary.loader, "__tls_get_addr") ||
           refuse(error, "%s has another dynamic loader than rmasim", name);
}

static bool check_library(inspection_t *inspection, const char *path, const char *own_folder, GError **error)
{
    g_autofree char *name = g_path_get_basename(path), *folder = g_path_get_dirname(path);
    if (g_str_equal(name, LIBC_SO))
        return is_own_library(inspection, path, "gnu_get_libc_version") ||
               refuse(error, "the program has another C library than rmasim");
    if (fibers_share_library(name) || is_same_file(folder, own_folder))
        return true;
    g_auto(binary_t) binary = {0};
    if (!open_binary(&binary, path, error))
        return false;
    inspection->needs.variable_bytes += binary.variable_bytes;
    return g_str_equal(name, "libstdc++.so.6") || check_binary(inspection, &binary, name, error);
}

/* What is left in the end is in none, or among the old versions of libc's symbols. */
static void strike_provided(inspection_t *inspection, const char *path)
{
    g_auto(binary_t) binary = {0};
    if (!g_hash_table_size(inspection->unprovided) || g_str_has_suffix(path, "/" LIBC_SO) ||
        !binary_open(&binary, path))
        return;
    for (size_t i = 0; i < binary.symbol_count; i++)
        if (binary.symbols[i].st_shndx != SHN_UNDEF)
            g_hash_table_remove(inspection->unprovided, binary_symbol_name(&binary, &binary.symbols[i]));
}

/* As ldd does. Each line is "NAME => PATH (ADDRESS)" or "PATH (ADDRESS)". Returns NULL if the loader complains. */
static GPtrArray *list_libraries(const program_t *program, const char *path)
{
    g_auto(GStrv) environment = program_environment(program, 1, false, "libfibers.so");
    environment = g_environ_setenv(environment, "LD_TRACE_LOADED_OBJECTS", "1", TRUE);
    g_autofree char *listing = NULL, *complaint = NULL;
    int status;
    if (!g_spawn_sync(NULL, (char *[]){(char *)path, NULL}, environment, G_SPAWN_LEAVE_DESCRIPTORS_OPEN, NULL, NULL,
                      &listing, &complaint, &status, NULL) ||
        status != 0 || *complaint || strstr(listing, "not found"))
        return NULL;
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    g_auto(GStrv) lines = g_strsplit(listing, "\n", 0);
    for (char **line = lines; *line; line++) {
        const char *arrow = strstr(*line, " => "), *end = g_strrstr(*line, " (0x");
        const char *start = arrow ? arrow + strlen(" => ") : *line + strspn(*line, "\t");
        if (end && end > start)
            g_ptr_array_add(paths, g_strndup(start, end - start));
    }
    return paths;
}

static bool check_libraries(inspection_t *inspection, const program_t *program, const char *path, GError **error)
{
    g_autoptr(GPtrArray) paths = list_libraries(program, path);
    if (!paths)
        return refuse(error, "not all libraries of %s can be loaded", program->command[0]);
    for (guint i = 0; i < paths->len; i++)
        if (!check_library(inspection, paths->pdata[i], program->library_folder, error))
            return false;
    if (!inspection->calls_mpi)
        return refuse(error, "%s makes no MPI call itself", program->command[0]);
    g_ptr_array_add(paths, g_strdup(path));
    for (guint i = 0; i < paths->len; i++)
        strike_provided(inspection, paths->pdata[i]);
    GHashTableIter left;
    void *name, *user;
    g_hash_table_iter_init(&left, inspection->unprovided);
    return !g_hash_table_iter_next(&left, &name, &user) || refuse_import(user, name, error);
}

static bool check_surroundings(const program_t *program, const char *path, GError **error)
{
    static const char *const variables[] = {"LD_PRELOAD", "LD_AUDIT"};
    struct stat file;
    if (!CONTEXT_IS_SUPPORTED)
        return refuse(error, "fibers need an x86-64 processor");
    if (IS_SANITIZED)
        return refuse(error, "rmasim was built with AddressSanitizer");
    if (program->debugger)
        return refuse(error, "a debugger is to follow one rank");
    for (size_t i = 0; i < G_N_ELEMENTS(variables); i++)
        if (g_getenv(variables[i]) && *g_getenv(variables[i]))
            return refuse(error, "%s names a tool", variables[i]);
    return (stat(path, &file) == 0 && !(file.st_mode & (S_ISUID | S_ISGID))) ||
           refuse(error, "%s changes its user or group", program->command[0]);
}

static bool check_room(int ranks, const needs_t *needs, GError **error)
{
    stacks_t stacks;
    if (!limits_check_fibers(ranks, needs->variable_bytes, error) || !stacks_map(&stacks, ranks, error))
        return false;
    stacks_unmap(&stacks);
    return true;
}

bool fibers_inspect(const program_t *program, const char *path, int ranks, needs_t *needs_p, GError **error)
{
    if (!check_surroundings(program, path, error))
        return false;
    g_autoptr(GHashTable) unprovided = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    inspection_t inspection = {.libc = dlopen(LIBC_SO, RTLD_LAZY | RTLD_NOLOAD), .unprovided = unprovided};
    bool is_fit = check_program(&inspection, path, error) && check_libraries(&inspection, program, path, error) &&
                  check_room(ranks, &inspection.needs, error);
    dlclose(inspection.libc);
    *needs_p = inspection.needs;
    return is_fit;
}
