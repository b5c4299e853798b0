/* getopt keeps its place among the arguments where only libc can reach it. So if another rank has used it in the midst
 * of this rank's scan, the scan so far is made again in silence. */
#include "rank/fibers/self.h"

#include <getopt.h>

typedef struct parse {
    int (*function)(const struct parse *call);
    int argc;
    char *const *argv;
    const char *letters;
    const struct option *names;
    int *name_index;
} parse_t;

typedef struct scan {
    char *const *argv;
    char **first_order; /* of the arguments, which getopt changes */
    int *indexes;       /* optind before each call */
    int calls;
} scan_t;

/* Where optind is 0, libc forgets the last scan. */
static void start_over(parse_t call)
{
    int index = optind;
    call.argc = 1;
    optind = 0;
    call.function(&call);
    optind = index;
}

static void begin_scan(scan_t *scan, parse_t call)
{
    size_t bytes = call.argc * sizeof *call.argv;
    scan->argv = call.argv;
    scan->first_order = memcpy(self_checked(realloc(scan->first_order, bytes)), call.argv, bytes);
    scan->calls = 0;
    start_over(call);
}

static void repeat_scan(const scan_t *scan, parse_t call)
{
    int index = optind, reports = opterr, count = 0;
    while (call.names && call.names[count].name)
        count++;
    struct option *harmless = self_checked(calloc(count + 1, sizeof *harmless));
    for (int i = 0; i < count; i++) {
        harmless[i] = call.names[i];
        harmless[i].flag = NULL;
    }
    call.names = call.names ? harmless : NULL;
    call.name_index = NULL;
    memcpy((void *)call.argv, scan->first_order, call.argc * sizeof *call.argv);
    opterr = 0;
    start_over(call);
    for (int i = 0; i < scan->calls; i++) {
        optind = scan->indexes[i];
        call.function(&call);
    }
    optind = index;
    opterr = reports;
    free(harmless);
}

static int next_option(parse_t call)
{
    static const scan_t *in_libc;
    if (call.argc < 1)
        return -1;
    scan_t *scan = self.scan ? self.scan : (self.scan = self_checked(calloc(1, sizeof *scan)));
    if (!scan->calls || scan->argv != call.argv)
        begin_scan(scan, call);
    else if (in_libc != scan)
        repeat_scan(scan, call);
    in_libc = scan;
    scan->indexes = self_checked(reallocarray(scan->indexes, scan->calls + 1, sizeof *scan->indexes));
    scan->indexes[scan->calls++] = optind;
    int option = call.function(&call);
    if (option == -1)
        scan->calls = 0;
    return option;
}

#define SHORT_OPTIONS(name) \
    static int call_##name(const parse_t *call) \
    { \
        return LIBC(name)(call->argc, call->argv, call->letters); \
    } \
    REPLACEMENT int(name)(int argc, char *const *argv, const char *letters) \
    { \
        return next_option((parse_t){call_##name, argc, argv, letters, NULL, NULL}); \
    }

#define LONG_OPTIONS(name) \
    static int call_##name(const parse_t *call) \
    { \
        return LIBC(name)(call->argc, call->argv, call->letters, call->names, call->name_index); \
    } \
    REPLACEMENT int(name)(int argc, char *const *argv, const char *letters, const struct option *names, int *index) \
    { \
        return next_option((parse_t){call_##name, argc, argv, letters, names, index}); \
    }

/* Programs that ask for POSIX alone call this. */
int __posix_getopt(int argc, char *const *argv, const char *letters);

SHORT_OPTIONS(getopt)
SHORT_OPTIONS(__posix_getopt)
LONG_OPTIONS(getopt_long)
LONG_OPTIONS(getopt_long_only)
