#include "rank/mpi/core/misuse.h"

#include "rank/runtime/runtime.h"

#include <stdarg.h>
#include <stdio.h>

int misuse(int class, const char *format, ...)
{
    char detail[MAX_ERROR_TEXT / 2], sentence[MAX_ERROR_TEXT];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(detail, sizeof detail, format, arguments);
    va_end(arguments);
    if (!runtime_is_lenient())
        return fail(class, "%s" MISUSE_HINT, detail);
    snprintf(sentence, sizeof sentence, "%s. MPI forbids that, and --lenient lets it pass.", detail);
    runtime_warn(sentence);
    return SIM_SUCCESS;
}
