/* Under --compute none, output appears in simulated order: a rank that has run ahead waits before it prints. */
#undef _FORTIFY_SOURCE
#include "rank/runtime/replacement.h"
#include "rank/runtime/state.h"

#include <stdarg.h>
#include <stdio.h>
#include <sys/uio.h>
#include <unistd.h>

static void before_writing(int file)
{
    if ((file != STDOUT_FILENO && file != STDERR_FILENO) || !runtime_is_open() || runtime->measures ||
        !runtime_enter_from_libc(NULL))
        return;
    polls_queue_leased();
    if (runtime->queue.bytes)
        queue_stop();
    runtime_leave();
}

static void before_printing(FILE *stream)
{
    before_writing(stream == stdout ? STDOUT_FILENO : stream == stderr ? STDERR_FILENO : -1);
}

/* NOLINTBEGIN(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp): fortified programs call these names. */
int __printf_chk(int level, const char *format, ...);
int __fprintf_chk(FILE *stream, int level, const char *format, ...);
int __vprintf_chk(int level, const char *format, va_list arguments);
int __vfprintf_chk(FILE *stream, int level, const char *format, va_list arguments);

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are lists and statements */
#define ORDERED(type, name, parameters, arguments, wait) \
    REPLACEMENT type(name) parameters \
    { \
        wait; \
        return LIBC(name) arguments; \
    }

#define VARIADIC(name, parameters, call) \
    REPLACEMENT int(name) parameters \
    { \
        va_list list; \
        va_start(list, format); \
        int result = call; \
        va_end(list); \
        return result; \
    }

/* clang-format off */
ORDERED(int, vfprintf, (FILE *stream, const char *format, va_list list), (stream, format, list), before_printing(stream))
ORDERED(int, vprintf, (const char *format, va_list list), (format, list), before_printing(stdout))
ORDERED(int, __vfprintf_chk, (FILE *stream, int level, const char *format, va_list list), (stream, level, format, list),
        before_printing(stream))
ORDERED(int, __vprintf_chk, (int level, const char *format, va_list list), (level, format, list), before_printing(stdout))
ORDERED(int, puts, (const char *text), (text), before_printing(stdout))
ORDERED(int, fputs, (const char *text, FILE *stream), (text, stream), before_printing(stream))
ORDERED(int, putchar, (int character), (character), before_printing(stdout))
ORDERED(int, putc, (int character, FILE *stream), (character, stream), before_printing(stream))
ORDERED(int, fputc, (int character, FILE *stream), (character, stream), before_printing(stream))
ORDERED(size_t, fwrite, (const void *data, size_t size, size_t count, FILE *stream), (data, size, count, stream),
        before_printing(stream))
ORDERED(int, fflush, (FILE *stream), (stream), before_printing(stream))
ORDERED(ssize_t, write, (int file, const void *data, size_t bytes), (file, data, bytes), before_writing(file))
ORDERED(ssize_t, writev, (int file, const struct iovec *pieces, int count), (file, pieces, count), before_writing(file))

VARIADIC(printf, (const char *format, ...), vfprintf(stdout, format, list))
VARIADIC(fprintf, (FILE *stream, const char *format, ...), vfprintf(stream, format, list))
VARIADIC(__printf_chk, (int level, const char *format, ...), __vfprintf_chk(stdout, level, format, list))
VARIADIC(__fprintf_chk, (FILE *stream, int level, const char *format, ...), __vfprintf_chk(stream, level, format, list))
/* clang-format on */
/* NOLINTEND(bugprone-macro-parentheses) */
/* NOLINTEND(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp) */
