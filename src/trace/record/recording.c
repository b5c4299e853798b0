#include "trace/record/recording.h"

#include "base/output.h"
#include "engine/region.h"
#include "trace/format/actions.h"
#include "trace/format/paths.h"
#include "trace/format/print.h"
#include "trace/format/spool.h"
#include "trace/record/condenser.h"
#include "trace/record/crop.h"

enum { TEXT_BYTES = 64 * 1024 };

struct recording {
    int ranks, version;
    spool_t *spool;
    GPtrArray *caveats;
    bool opens_region, closes_region;
};

recording_t *recording_new(int ranks, GError **error)
{
    spool_t *spool = spool_new(ranks, error);
    if (!spool)
        return NULL;
    recording_t *recording = g_new(recording_t, 1);
    *recording =
        (recording_t){.ranks = ranks, .version = 1, .spool = spool, .caveats = g_ptr_array_new_with_free_func(g_free)};
    return recording;
}

void recording_free(recording_t *recording)
{
    spool_free(recording->spool);
    g_ptr_array_unref(recording->caveats);
    g_free(recording);
}

bool recording_add(recording_t *recording, int rank, const entry_t *entry, GError **error)
{
    recording->version = MAX(recording->version, trace_version_of(&entry->command));
    recording->opens_region |= region_opens(&entry->command);
    recording->closes_region |= region_closes(&entry->command);
    return spool_append(recording->spool, rank, entry, error);
}

void recording_add_caveat(recording_t *recording, const char *sentence)
{
    if (!g_ptr_array_find_with_equal_func(recording->caveats, sentence, g_str_equal, NULL))
        g_ptr_array_add(recording->caveats, g_strdup(sentence));
}

typedef struct {
    const recording_t *recording;
    source_t *origin;
    crop_t *crop; /* NULL without a region */
    condenser_t *condenser;
    path_labels_t *labels;
    int rank;
    int64_t index;
    simtime_t carried; /* the computation of entries that were left out */
    GString *text;
    gzFile file;
} writer_t;

static bool flush_text(writer_t *writer, GError **error)
{
    bool written = gzfwrite(writer->text->str, 1, writer->text->len, writer->file) == writer->text->len;
    g_string_truncate(writer->text, 0);
    return written || spool_refuse_file(error);
}

static bool survey(void *context, entry_t *entry, GError **error G_GNUC_UNUSED)
{
    writer_t *writer = context;
    if (writer->crop)
        crop_survey(writer->crop, entry, writer->index);
    if (writer->condenser)
        condenser_survey(writer->condenser, entry, writer->index);
    writer->index++;
    return true;
}

static bool write_entry(void *context, entry_t *entry, GError **error)
{
    writer_t *writer = context;
    command_t *command = &entry->command;
    bool stays = condenser_apply(writer->condenser, entry, writer->index);
    stays &= !writer->crop || crop_apply(writer->crop, entry, writer->index) || command->kind == COMMAND_THREAD_WAIT;
    writer->index++;
    command->compute = MIN(command->compute + writer->carried, SIMTIME_LIMIT);
    writer->carried = stays ? 0 : command->compute;
    source_t *origin = writer->origin;
    const char *name = origin->site_name ? origin->site_name(origin, command->site) : NULL;
    const call_path_t *path = source_path(origin, command->site);
    if (stays && print_entry(writer->text, writer->rank, entry, name) && path)
        path_labels_print(writer->labels, writer->text, path);
    return writer->text->len < TEXT_BYTES || flush_text(writer, error);
}

static bool survey_rank(const recording_t *recording, writer_t *writer, int rank, GError **error)
{
    if (writer->crop)
        crop_begin_rank(writer->crop, rank);
    writer->index = 0;
    return spool_visit(recording->spool, rank, survey, writer, error);
}

static bool write_rank(const recording_t *recording, writer_t *writer, int rank, GError **error)
{
    writer->condenser = condenser_new();
    bool done = survey_rank(recording, writer, rank, error);
    writer->rank = rank;
    writer->index = 0;
    done = done && spool_visit(recording->spool, rank, write_entry, writer, error);
    g_clear_pointer(&writer->condenser, condenser_free);
    return done;
}

static bool write_text(gzFile file, void *argument, GError **error)
{
    writer_t *writer = argument;
    const recording_t *recording = writer->recording;
    writer->file = file;
    print_header(writer->text, recording->version, recording->ranks);
    for (guint i = 0; i < recording->caveats->len; i++)
        print_caveat(writer->text, recording->caveats->pdata[i]);
    for (int rank = 0; writer->crop && rank < recording->ranks; rank++)
        if (!survey_rank(recording, writer, rank, error))
            return false;
    if (writer->crop)
        crop_settle(writer->crop);
    for (int rank = 0; rank < recording->ranks; rank++)
        if (!write_rank(recording, writer, rank, error))
            return false;
    return flush_text(writer, error);
}

bool recording_write(recording_t *recording, const char *path, source_t *origin, GError **error)
{
    writer_t writer = {
        .recording = recording, .origin = origin, .labels = path_labels_new(), .text = g_string_new(NULL)};
    if (recording->opens_region || recording->closes_region) {
        writer.crop = crop_new(recording->opens_region);
        recording_add_caveat(recording, "The trace has only the region that MPI_Pcontrol marks, and the calls outside "
                                        "it that the region needs.");
    }
    bool done = output_print(path, write_text, &writer, error);
    g_clear_pointer(&writer.crop, crop_free);
    path_labels_free(writer.labels);
    g_string_free(writer.text, TRUE);
    return done;
}
