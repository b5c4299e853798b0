#include "base/output.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static bool refuse_output(const char *path, const char *cause, GError **error)
{
    return refuse(error, "cannot write %s: %s", *path ? path : "\"\"", cause);
}

static bool is_same_file(const struct stat *one, const struct stat *other)
{
    return one->st_dev == other->st_dev && one->st_ino == other->st_ino;
}

/* The standard output or error that is open on this file, or -1. What the program printed there must stay. */
static int standard_descriptor(const struct stat *file)
{
    struct stat standard;
    for (int descriptor = STDOUT_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        if (fstat(descriptor, &standard) == 0 && is_same_file(file, &standard))
            return descriptor;
    return -1;
}

static bool is_stream(const char *path, const struct stat *file)
{
    return !S_ISREG(file->st_mode) || standard_descriptor(file) >= 0 || g_str_has_prefix(path, "/dev/fd/");
}

/* Unlike realpath, this also follows a link to a file that does not exist yet. */
static char *follow_links(const char *path)
{
    const int most_links = 40;
    char *current = g_strdup(path);
    for (int links = 0; links < most_links; links++) {
        g_autofree char *target = g_file_read_link(current, NULL);
        if (!target)
            break;
        g_autofree char *folder = g_path_get_dirname(current);
        g_free(current);
        current = g_path_is_absolute(target) ? g_strdup(target) : g_build_filename(folder, target, NULL);
    }
    return current;
}

bool output_check(const char *path, GError **error)
{
    struct stat file;
    bool exists = stat(path, &file) == 0;
    if (!exists && (errno != ENOENT || !*path || g_str_has_suffix(path, "/")))
        return refuse_output(path, g_strerror(errno), error);
    if (exists && S_ISDIR(file.st_mode))
        return refuse_output(path, g_strerror(EISDIR), error);
    if (exists && standard_descriptor(&file) < 0 && access(path, W_OK) != 0)
        return refuse_output(path, g_strerror(errno), error);
    if (exists && is_stream(path, &file))
        return true;
    g_autofree char *target = follow_links(path);
    g_autofree char *folder = g_path_get_dirname(target);
    return access(folder, W_OK | X_OK) == 0 || refuse_output(path, g_strerror(errno), error);
}

static char *canonical_path(const char *path)
{
    g_autofree char *target = follow_links(path);
    g_autofree char *folder = g_path_get_dirname(target);
    g_autofree char *name = g_path_get_basename(target);
    g_autofree char *real_folder = realpath(folder, NULL);
    return g_build_filename(real_folder ? real_folder : folder, name, NULL);
}

bool output_is_stream(const char *path)
{
    struct stat file;
    return stat(path, &file) == 0 && is_stream(path, &file);
}

bool output_replaces(const char *path, const char *other)
{
    if (!path || !other || output_is_stream(path))
        return false;
    g_autofree char *one = canonical_path(path);
    g_autofree char *two = canonical_path(other);
    return g_str_equal(one, two);
}

/* A text, or else a file. */
typedef struct {
    const GString *text;
    int file;
} content_t;

/* Closes the descriptor, which may be -1 with errno. Returns 0 or an errno. */
static int pour(int descriptor, content_t content)
{
    FILE *stream = descriptor >= 0 ? fdopen(descriptor, "w") : NULL;
    if (!stream)
        return errno;
    bool whole = !content.text || fwrite(content.text->str, 1, content.text->len, stream) == content.text->len;
    char chunk[64 * 1024];
    ssize_t size;
    for (off_t at = 0; whole && !content.text && (size = pread(content.file, chunk, sizeof chunk, at)); at += size)
        whole = size > 0 && fwrite(chunk, 1, size, stream) == (size_t)size;
    int failure = whole ? 0 : errno;
    return fclose(stream) != 0 && !failure ? errno : failure;
}

static int write_stream(const char *path, const struct stat *file, content_t content)
{
    int standard = standard_descriptor(file);
    (void)fflush(stdout);
    return pour(standard >= 0 ? dup(standard) : open(path, O_WRONLY | O_APPEND | O_CLOEXEC), content);
}

sigset_t output_hold_signals(void)
{
    sigset_t all, before;
    sigfillset(&all);
    sigdelset(&all, SIGXFSZ);
    sigprocmask(SIG_BLOCK, &all, &before);
    return before;
}

static int replace_file(const char *path, mode_t mode, content_t content)
{
    g_autofree char *target = follow_links(path);
    g_autofree char *temporary = g_strconcat(target, ".XXXXXX", NULL);
    sigset_t before = output_hold_signals();
    int descriptor = g_mkstemp_full(temporary, O_WRONLY | O_CLOEXEC, (int)mode);
    int failure = pour(descriptor, content);
    if (!failure && rename(temporary, target) != 0)
        failure = errno;
    if (failure && descriptor >= 0)
        unlink(temporary);
    sigprocmask(SIG_SETMASK, &before, NULL);
    return failure;
}

static bool write_content(const char *path, content_t content, GError **error)
{
    /* A closed pipe and a file size limit are errors to report, like a full disk. */
    sighandler_t on_pipe = signal(SIGPIPE, SIG_IGN), on_size = signal(SIGXFSZ, SIG_IGN);
    struct stat file;
    bool exists = stat(path, &file) == 0;
    int failure = exists && is_stream(path, &file)
                      ? write_stream(path, &file, content)
                      : replace_file(path, exists ? file.st_mode & ACCESSPERMS : DEFFILEMODE, content);
    (void)signal(SIGPIPE, on_pipe);
    (void)signal(SIGXFSZ, on_size);
    return !failure || refuse_output(path, g_strerror(failure), error);
}

bool output_write(const char *path, const GString *content, GError **error)
{
    return write_content(path, (content_t){.text = content}, error);
}

bool output_copy(const char *path, int file, GError **error)
{
    return write_content(path, (content_t){.file = file}, error);
}

int output_scratch(void)
{
    g_autofree char *path = g_build_filename(g_get_tmp_dir(), "rmasim-XXXXXX", NULL);
    sigset_t before = output_hold_signals();
    int file = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (file >= 0)
        unlink(path);
    sigprocmask(SIG_SETMASK, &before, NULL);
    return file;
}

bool output_print(const char *path, bool (*print)(gzFile file, void *context, GError **error), void *context,
                  GError **error)
{
    GError *failure = NULL;
    int scratch = output_scratch();
    gzFile file = scratch >= 0 ? gzdopen(dup(scratch), g_str_has_suffix(path, ".gz") ? "wb3" : "wT") : NULL;
    bool done = file && print(file, context, &failure);
    done &= file && gzclose(file) == Z_OK;
    if (failure)
        g_propagate_error(error, failure);
    else
        done = done ? output_copy(path, scratch, error)
                    : refuse(error, "cannot write %s by way of %s: %s", path, g_get_tmp_dir(), g_strerror(errno));
    if (scratch >= 0)
        close(scratch);
    return done;
}
