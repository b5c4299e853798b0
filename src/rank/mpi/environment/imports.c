#include "rank/mpi/environment/imports.h"

#include "command/channel.h"
#include "rank/mpi/core/abi.h"
#include "rank/runtime/modules.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_NAMED = 6 };

/* C's own name, or one that a Fortran compiler makes of it. */
static bool is_spelling_of(const char *symbol, const char *call)
{
    static const char endings[][16] = {"", "_", "__", "_f08_", "_f08ts_", "_f08_large_", "_f08ts_large_"};
    size_t length = strlen(call);
    if (strncasecmp(symbol, call, length) != 0)
        return false;
    for (size_t i = 0; i < sizeof endings / sizeof *endings; i++)
        if (strcmp(symbol + length, endings[i]) == 0)
            return true;
    return false;
}

static void mark(const char *symbol, uintptr_t slot, void *is_imported)
{
    (void)slot;
    symbol += *symbol == 'P' || *symbol == 'p';
    if (!strcasestr(symbol, "mpi"))
        return;
    for (int i = 0; library->abi->refused[i][0]; i++)
        ((bool *)is_imported)[i] |= is_spelling_of(symbol, library->abi->refused[i]);
}

static void note_refused(void)
{
    const call_name_t *refused = library->abi->refused;
    int count = 0, found = 0;
    while (refused[count][0])
        count++;
    bool *is_imported = heap_zeroed(count, sizeof *is_imported);
    FOR_EACH_MODULE(module)
    if (module_mentions(module, "MPI") || module_mentions(module, "mpi_"))
        if (!module_is_binding(module->l_name))
            module_visit_imports(module, mark, is_imported);

    char names[(MAX_NAMED + 1) * (sizeof(call_name_t) + 2)], *end = names;
    for (int i = 0; i < count; i++)
        if (is_imported[i] && found++ < MAX_NAMED)
            end = stpcpy(stpcpy(end, found > 1 ? ", " : ""), refused[i]);
    free(is_imported);
    if (found > MAX_NAMED)
        snprintf(end, sizeof(call_name_t), " and %d more", found - MAX_NAMED);
    if (found)
        dprintf(STDERR_FILENO,
                "rmasim: note: the program imports %s, which rmasim does not implement; a call to %s fails\n", names,
                found > 1 ? "one" : "it");
}

static void check_profile(void)
{
    const char *assumed = getenv(ASSUMED_PROFILE_VARIABLE), *suited = library->abi->profile;
    char text[256];
    if (!assumed || !suited || strcmp(assumed, suited) == 0)
        return;
    snprintf(text, sizeof text,
             "the program loaded %s only once it had started, so it has the profile %s. Give --profile %s.",
             library->abi->name, assumed, suited);
    runtime_warn(text);
}

void imports_check(void)
{
    note_refused();
    check_profile();
}
