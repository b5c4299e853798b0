#include "rank/fibers/life.h"

#include "command/handover.h"
#include "rank/fibers/objects.h"
#include "rank/fibers/self.h"
#include "rank/fibers/streams.h"

#include <stdio.h>
#include <sys/resource.h>

_Thread_local self_t self;

/* Of atexit, or the destructor of a static object. The latest is first. */
typedef struct handler {
    struct handler *next;
    void (*function)(void *argument);
    void *argument, *object;
} handler_t;

REPLACEMENT int add_handler(void (*function)(void *), void *argument, void *object) __asm__("__cxa_atexit");
REPLACEMENT void run_handlers(void *object) __asm__("__cxa_finalize");

/* The libraries that ranks share never end. */
int add_handler(void (*function)(void *), void *argument, void *object)
{
    if (!self.services)
        return 0;
    handler_t *handler = self_checked(malloc(sizeof *handler));
    *handler = (handler_t){self.handlers, function, argument, object};
    self.handlers = handler;
    return 0;
}

/* Those of one object, or all for NULL. A handler may add others, or exit. */
void run_handlers(void *object)
{
    for (handler_t **link = &self.handlers; *link;) {
        handler_t handler = **link;
        if (object && handler.object != object) {
            link = &(*link)->next;
            continue;
        }
        free(*link);
        *link = handler.next;
        handler.function(handler.argument);
        link = &self.handlers;
    }
}

static void construct(const routines_t *routines, int argc, char **argv)
{
    if (routines->first)
        routines->first(argc, argv, environ);
    for (size_t i = 0; i < routines->constructor_count; i++)
        routines->constructors[i](argc, argv, environ);
}

static void destruct_objects(void *all_routines)
{
    while (self.objects_left > 0) {
        const routines_t *routines = (const routines_t *)all_routines + --self.objects_left;
        for (size_t i = routines->destructor_count; i-- > 0;)
            routines->destructors[i]();
        if (routines->last)
            routines->last();
    }
}

REPLACEMENT void _exit(int status)
{
    if (self.services)
        self.services->end(status & 0xff);
    LIBC(_exit)(status);
    abort();
}

REPLACEMENT void _Exit(int status)
{
    _exit(status);
}

REPLACEMENT void exit(int status)
{
    run_handlers(NULL);
    streams_close();
    _exit(status);
}

/* The ranks' memory cannot be told apart, so each gets an equal share. */
REPLACEMENT int getrusage(int who, struct rusage *usage)
{
    const int64_t ns_per_us = 1000, us_per_second = 1000000;
    int result = LIBC(getrusage)(who, usage);
    if (result != 0 || who == RUSAGE_CHILDREN || !self.services)
        return result;
    int64_t us = self.services->cpu_ns() / ns_per_us;
    usage->ru_utime = (struct timeval){us / us_per_second, us % us_per_second};
    usage->ru_stime = (struct timeval){0};
    usage->ru_nvcsw = self.services->stops();
    usage->ru_maxrss /= self.ranks;
    return 0;
}

static int count_words(char **words)
{
    int count = 0;
    while (words[count])
        count++;
    return count;
}

static char **copy_arguments(char **command, int count)
{
    size_t bytes = (count + 1) * sizeof *command;
    for (int i = 0; i < count; i++)
        bytes += strlen(command[i]) + 1;
    char **copy = self_checked(malloc(bytes)), *text = (char *)(copy + count + 1);
    for (int i = 0; i < count; i++)
        text = stpcpy(copy[i] = text, command[i]) + 1;
    copy[count] = NULL;
    return copy;
}

static void set_number(char **environment, const char *prefix, int number)
{
    size_t length = strlen(prefix);
    for (char **entry = environment; *entry; entry++)
        if (**entry == *prefix && strncmp(*entry, prefix, length) == 0 && asprintf(entry, "%s%d", prefix, number) < 0)
            self_checked(NULL);
}

static char **copy_environment(const fiber_start_t *start)
{
    size_t bytes = (count_words(environ) + 1) * sizeof *environ;
    char **copy = memcpy(self_checked(malloc(bytes)), environ, bytes);
    set_number(copy, RANK_VARIABLE "=", start->rank);
    if (start->sets_threads)
        set_number(copy, "OMP_NUM_THREADS=", start->roster->locations[start->rank].cores);
    return copy;
}

void life_run(const fiber_start_t *start, main_t *program_main)
{
    int argc = count_words(start->command), count;
    const routines_t *routines = objects_routines(&count);
    self = (self_t){
        .services = start->services, .rank = start->rank, .ranks = start->roster->ranks, .objects_left = count};
    rmasim_rank_library.begin(start);
    char **argv = copy_arguments(start->command, argc);
    environ = copy_environment(start);
    streams_open();
    errno = 0;
    for (int i = 0; i < count - 1; i++)
        construct(&routines[i], argc, argv);
    add_handler(destruct_objects, (void *)routines, NULL);
    construct(&routines[count - 1], argc, argv);
    exit(program_main(argc, argv, environ));
}
