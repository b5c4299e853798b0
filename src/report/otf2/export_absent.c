/* Stands for export.c in a build without OTF2. */
#include "report/otf2/export.h"

export_t *export_new(job_t *job G_GNUC_UNUSED, const char *folder G_GNUC_UNUSED, GError **error)
{
    (void)refuse(error, "--otf2: this rmasim was built without OTF2; install libotf2-trace-dev and build it again");
    return NULL;
}

void export_free(export_t *exporter G_GNUC_UNUSED)
{
}

bool export_finish(export_t *exporter G_GNUC_UNUSED, GError **error G_GNUC_UNUSED)
{
    return false;
}
