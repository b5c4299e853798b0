#include "rank/runtime/loading.h"

#include "rank/runtime/modules.h"
#include "rank/runtime/replacement.h"
#include "rank/runtime/state.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

/* While a program starts again, this has the LD_PRELOAD that its children are to get. */
#define KEPT_PREFIX "RMASIM_"
#define KEPT_PRELOAD KEPT_PREFIX "LD_PRELOAD"

#define OWN_NAME "libmpi-rmasim.so"

typedef enum { SHIM_MPICH, SHIM_OTHER_MPICH, SHIM_OPEN_MPI, SHIM_STANDARD, SHIM_COUNT, NO_SHIM = SHIM_COUNT } shim_t;

static const char shim_names[SHIM_COUNT][16] = {"libmpich.so.12", "libmpi.so.12", "libmpi.so.40", "libmpi_abi.so.1"};

char **loading_find_variable(char **environment, const char *name)
{
    size_t length = strlen(name);
    for (; *environment; environment++)
        if (strncmp(*environment, name, length) == 0 && (*environment)[length] == '=')
            return environment;
    return NULL;
}

bool loading_links_mpi(void)
{
    FOR_EACH_MODULE(module)
    if (!strstr(module->l_name, "/libmpi") && module_needs(module, "libmpi"))
        return true;
    return false;
}

static bool begins(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* Writes the path of a file in this library's folder. */
static void find_own(const char *name, char path[PATH_MAX])
{
    FOR_EACH_MODULE(module)
    if (module->l_ld == _DYNAMIC)
        snprintf(path, PATH_MAX, "%.*s%s", (int)(basename(module->l_name) - module->l_name), module->l_name, name);
}

/* The shim that replaces a real MPI library. It goes by the symbols, since vendors have names of their own. */
static shim_t shim_for(const struct link_map *module)
{
    if (!begins(basename(module->l_name), "libmpi") || module_needs(module, "libmpi"))
        return NO_SHIM;
    if (begins(basename(module->l_name), "libmpi_abi."))
        return SHIM_STANDARD;
    if (!module_mentions(module, "MPI_F_STATUS_IGNORE"))
        return NO_SHIM;
    return module_mentions(module, "ompi_mpi_comm_world") ? SHIM_OPEN_MPI : SHIM_MPICH;
}

/* The real MPI library that the program's calls would go to, or NULL. */
static const struct link_map *find_real_library(void)
{
    FOR_EACH_MODULE(module)
    {
        if (begins(basename(module->l_name), "libmpi") && module_needs(module, OWN_NAME))
            return NULL;
        if (shim_for(module) != NO_SHIM)
            return module;
    }
    return NULL;
}

/* A path that LD_PRELOAD cannot hold goes by the name under which it was found. */
static void append(char **list_p, const char *path)
{
    char *old = *list_p;
    if (asprintf(list_p, "%s:%s", old, strpbrk(path, " :$") ? basename(path) : path) < 0)
        _exit(EXIT_FAILURE);
    free(old);
}

static void append_own(char **list_p, const char *name)
{
    char path[PATH_MAX] = "";
    find_own(name, path);
    append(list_p, path);
}

static void append_shim(char **list_p, const struct link_map *real)
{
    /* Those that may define MPI's functions, in C or in Fortran, stay ahead. */
    for (const struct link_map *module = _r_debug.r_map->l_next; module != real; module = module->l_next)
        if (module->l_ld != _DYNAMIC && (module_mentions(module, "MPI_") || module_mentions(module, "mpi_")))
            append(list_p, module->l_name);
    append_own(list_p, shim_names[shim_for(real)]);
    if (shim_for(real) == SHIM_MPICH)
        append_own(list_p, shim_names[SHIM_OTHER_MPICH]);
}

static _Noreturn void start_again(char **argv, char **environment, char *preload, char *kept)
{
    char program[PATH_MAX] = "";
    size_t count = 0;
    while (environment[count])
        count++;
    char **changed = calloc(count + 3, sizeof *changed), **next = changed;
    if (changed && readlink("/proc/self/exe", program, sizeof program - 1) > 0) {
        for (; *environment; environment++)
            if (!begins(*environment, "LD_PRELOAD=") && !begins(*environment, KEPT_PRELOAD "="))
                *next++ = *environment;
        *next++ = preload;
        *next = kept;
        execve(program, argv, changed);
    }
    dprintf(STDERR_FILENO, "rmasim: cannot start %s again with rmasim's MPI library: %m\n", argv[0]);
    _exit(EXIT_FAILURE);
}

void loading_correct(char **argv, char **environment)
{
    char **preload = loading_find_variable(environment, "LD_PRELOAD");
    char **kept = loading_find_variable(environment, KEPT_PRELOAD);
    if (preload && kept && strchr(*kept, '=')[1]) {
        *preload = *kept + strlen(KEPT_PREFIX);
        *kept = KEPT_PRELOAD "=";
        return;
    }
    const struct link_map *real = find_real_library();
    /* Behind libc, as a shim's dependency, this library would not replace the clocks. */
    bool is_preloaded = preload && strstr(*preload, OWN_NAME);
    bool has_explicit_loader = !getauxval(AT_BASE);
    if ((is_preloaded && !real) || has_explicit_loader)
        return;
    char *list = strdup(preload ? *preload : "LD_PRELOAD="), *for_children;
    if (list && !is_preloaded)
        append_own(&list, OWN_NAME);
    if (!list || asprintf(&for_children, KEPT_PREFIX "%s", list) < 0)
        _exit(EXIT_FAILURE);
    if (real)
        append_shim(&list, real);
    start_again(argv, environment, list, for_children);
}

static void *open_shim(shim_t shim, int mode)
{
    char path[PATH_MAX] = "";
    find_own(shim_names[shim], path);
    return LIBC(dlopen)(path, mode);
}

/* A library that is loaded is found by its name before any path is searched. No shim's symbols are global yet, so each
 * module that comes later gets those of the one that it needs. */
static void claim_names(void)
{
    static bool are_claimed;
    for (shim_t shim = 0; !are_claimed && shim < SHIM_COUNT; shim++)
        open_shim(shim, RTLD_NOW | RTLD_LOCAL);
    are_claimed = true;
}

/* Returns a shim if the file is a real MPI library, or else NULL. */
__attribute__((noinline)) static void *open_instead(const char *file, int mode)
{
    if (!file || !runtime->roster)
        return NULL;
    if (!runtime->links_mpi)
        claim_names();
    const char *name = basename(file);
    if (!begins(name, "libmpi.so") && !begins(name, "libmpich.so") && !begins(name, "libmpi_abi.so"))
        return NULL;
    struct link_map *module;
    void *real = LIBC(dlopen)(file, RTLD_LAZY | RTLD_LOCAL | (mode & RTLD_NOLOAD));
    if (!real)
        return NULL;
    shim_t shim = dlinfo(real, RTLD_DI_LINKMAP, &module) == 0 ? shim_for(module) : NO_SHIM;
    dlclose(real);
    return shim == NO_SHIM ? NULL : open_shim(shim, mode);
}

/* libc searches the paths of the module that calls it, so this must end in a jump, however it is compiled. */
#if __has_attribute(musttail)
#define OPTIMIZED
#define JUMP __attribute__((musttail))
#else
#define OPTIMIZED __attribute__((optimize("O2"), no_sanitize("address", "undefined")))
#define JUMP
#endif

OPTIMIZED REPLACEMENT void *dlopen(const char *file, int mode)
{
    void *shim = open_instead(file, mode);
    if (shim)
        return shim;
    __typeof__(dlopen) *plain = LIBC(dlopen);
    JUMP return plain(file, mode);
}
