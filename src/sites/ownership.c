#include "sites/ownership.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

#define PATTERNS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* By their names, without the folder. */
static const char *const *const starting_files =
    PATTERNS("libc.so*", "libc-*.so", "libpthread*", "ld-*.so*", "libfibers.so");
static const char *const *const passing_files = PATTERNS("", "libmpi*", "librmasim-record*");
static const char *const *const library_files =
    PATTERNS("libarmci*", "libcomex*", "libga.*", "libga[-+]*", "libcaf_*", "libpetsc*", "libslepc*", "libhdf5*",
             "libnetcdf*", "libpnetcdf*", "libscalapack*", "libboost_*", "libpython*", "python", "python[0-9]*");

/* Of shared libraries and scripts. A program is the user's wherever it is installed. */
static const char *const *const library_folders =
    PATTERNS("/lib/*", "/lib64/*", "/usr/lib/*", "/usr/lib64/*", "/usr/local/lib/*", "/usr/local/lib64/*",
             "*/site-packages/*", "*/dist-packages/*", "*/lib/python3*/*", "<frozen *", "<shim>");

/* What is linked statically or inlined has no file of its own. */
static const char *const *const library_sources =
    PATTERNS("/usr/include/*", "/usr/lib/*", "*/include/c++/*", "*/include/boost/*", "*/mpicxx.h", "*/ompi/mpi/cxx/*",
             "*/ampi.h", "*/rmasim.h", "*/global/src/*", "*/ga++/src/*", "*/comex/src-*", "*/tcgmsg-mpi/*",
             "*/mpi_caf.c", "*/caf_auxiliary.c");
static const char *const *const library_functions =
    PATTERNS("MPI_*", "PMPI_*", "ARMCI_*", "PARMCI_*", "ARMCI[IX]_*", "armci_msg_*", "parmci_*", "gmr_*", "comex_*",
             "[pw]nga_*", "_gfortran_caf_*");

/* A program might use these names too, so they count only where there is no source to go by. */
static const char *const *const library_symbols =
    PATTERNS("armci_*", "GA_*", "NGA_*", "GA::*", "ga_*", "nga_*", "gai_*", "ngai_*", "MPI::*");

static bool fits_any(const char *const *patterns, const char *text)
{
    for (; text && *patterns; patterns++)
        if (fnmatch(*patterns, text, 0) == 0)
            return true;
    return false;
}

/* The whole path, or what follows any of its slashes. */
static bool fits_path(const char *pattern, const char *path)
{
    for (const char *rest = path; rest; rest = strchr(rest, '/') ? strchr(rest, '/') + 1 : NULL)
        if (fnmatch(pattern, rest, 0) == 0)
            return true;
    return false;
}

static bool is_named(code_patterns_t *patterns, char **list, const evidence_t *evidence)
{
    bool fits = false;
    for (; list && *list; list++) {
        const char *const *pattern = PATTERNS(*list);
        if (!fits_any(pattern, evidence->frame->function) && !fits_any(pattern, frame_place(evidence->frame)) &&
            !fits_path(*list, evidence->source) && !fits_path(*list, evidence->caller->file))
            continue;
        if (!patterns->matched)
            patterns->matched = g_hash_table_new(NULL, NULL);
        g_hash_table_add(patterns->matched, *list);
        fits = true;
    }
    return fits;
}

static void warn_of(const code_patterns_t *patterns, char **list, const char *option)
{
    for (; list && *list; list++)
        if (!patterns->matched || !g_hash_table_contains(patterns->matched, *list))
            fprintf(stderr, "rmasim: %s \"%s\" fits no function or file on a path to MPI\n", option, *list);
}

void code_patterns_warn(const code_patterns_t *patterns)
{
    warn_of(patterns, patterns->user, "--user-code");
    warn_of(patterns, patterns->library, "--library-code");
}

void code_patterns_clear(code_patterns_t *patterns)
{
    g_strfreev(patterns->user);
    g_strfreev(patterns->library);
    g_clear_pointer(&patterns->matched, g_hash_table_unref);
}

file_role_t ownership_of_file(const caller_t *caller)
{
    if (caller->kind != CALLER_IN_SHARED_LIBRARY)
        return FILE_IS_SHOWN;
    if (fits_any(starting_files, basename(caller->file)))
        return FILE_ENDS_PATHS;
    return fits_any(passing_files, basename(caller->file)) ? FILE_IS_HIDDEN : FILE_IS_SHOWN;
}

bool ownership_claims_file(code_patterns_t *patterns, const caller_t *caller)
{
    return is_named(patterns, patterns->user, &(evidence_t){.caller = caller, .frame = &(frame_t){0}});
}

static bool is_known_library(const evidence_t *evidence)
{
    const caller_t *caller = evidence->caller;
    if (caller->kind != CALLER_IN_PROGRAM && fits_any(library_folders, caller->file))
        return true;
    if (caller->kind == CALLER_IN_SCRIPT)
        return false;
    const char *function = evidence->frame->function;
    return fits_any(library_files, basename(caller->file)) || fits_any(library_functions, function) ||
           (evidence->source ? fits_any(library_sources, evidence->source) : fits_any(library_symbols, function));
}

owner_t ownership_of_frame(code_patterns_t *patterns, const evidence_t *evidence)
{
    bool is_given_away = is_named(patterns, patterns->library, evidence);
    if (is_named(patterns, patterns->user, evidence))
        return OWNER_USER;
    if (is_given_away || is_known_library(evidence))
        return OWNER_LIBRARY;
    if (evidence->source)
        return OWNER_USER;
    if (evidence->caller->kind != CALLER_IN_PROGRAM || evidence->main_has_lines)
        return OWNER_LIBRARY;
    return evidence->frame->function ? OWNER_USER : OWNER_UNKNOWN;
}
