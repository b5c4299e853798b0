#include "cli/backstage.h"

#include "base/output.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

bool backstage_enter(backstage_t *backstage, GError **error)
{
    backstage->printed = output_scratch();
    if (backstage->printed < 0)
        return refuse(error, "cannot create a file in %s: %s", g_get_tmp_dir(), g_strerror(errno));
    /* Many ranks write to it at once. */
    fcntl(backstage->printed, F_SETFL, O_APPEND);
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        backstage->streams[stream] = fcntl(stream, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    backstage->input_offset = lseek(STDIN_FILENO, 0, SEEK_CUR);
    if (backstage->input_offset < 0) {
        int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
        dup2(nothing, STDIN_FILENO);
        close(nothing);
    }
    dup2(backstage->printed, STDOUT_FILENO);
    dup2(backstage->printed, STDERR_FILENO);
    return true;
}

void backstage_leave(backstage_t *backstage, bool shows_output)
{
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++) {
        dup2(backstage->streams[stream], stream);
        close(backstage->streams[stream]);
    }
    if (backstage->input_offset >= 0)
        lseek(STDIN_FILENO, backstage->input_offset, SEEK_SET);
    if (shows_output)
        output_copy("/dev/stderr", backstage->printed, NULL);
    close(backstage->printed);
}
