#include "trace/record/merge.h"

#include "base/lines.h"
#include "sites/sites.h"
#include "trace/format/part.h"
#include "trace/record/recording.h"
#include "trace/replay/trace.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(FILE, fclose)

typedef struct {
    source_t source; /* to name the sites */
    sites_t *sites;
    recording_t *recording;
    int ranks;
    bool has_lost_entries; /* through no fault of the parts */

    /* Of the current part. */
    int rank;
    GArray *site_numbers;
    bool is_whole;
} merge_t;

static const char *site_name(source_t *source, unsigned site)
{
    return sites_name(((merge_t *)source)->sites, site);
}

static const call_path_t *site_path(source_t *source, unsigned site)
{
    return sites_path(((merge_t *)source)->sites, site);
}

static bool read_head(merge_t *merge, FILE *file, GError **error)
{
    part_head_t head, expected = part_head(merge->rank, merge->ranks);
    if (fread(&head, sizeof head, 1, file) != 1 || memcmp(head.magic, expected.magic, sizeof head.magic) != 0 ||
        head.ranks < 1 || head.ranks > TRACE_MAX_RANKS)
        return refuse(error, "this is not the recorder's file");
    if (head.edition != expected.edition)
        return refuse(error, "the recorder was built from another version of rmasim: merge with that one");
    if (head.rank != merge->rank || (merge->recording && head.ranks != merge->ranks))
        return refuse(error, "it is rank %d of %d, from another run", head.rank, head.ranks);
    merge->ranks = head.ranks;
    merge->has_lost_entries = !merge->recording && !(merge->recording = recording_new(head.ranks, error));
    return !merge->has_lost_entries;
}

/* Enough for the recording to be safe with it. The trace's reader checks the rest. */
static bool is_sound(const merge_t *merge, const entry_t *entry)
{
    const command_t *command = &entry->command;
    for (int64_t i = 0; command->kind == COMMAND_WAIT && i < command->list_count; i++)
        if (entry->list[i] < 0 || entry->list[i] >= MAX_OBJECT_ID)
            return false;
    return !merge->is_whole && command->call < CALL_COUNT && command->element < ELEMENT_COUNT &&
           command->reduction < REDUCE_COUNT && command->site < merge->site_numbers->len && command->compute >= 0 &&
           command->compute <= SIMTIME_LIMIT &&
           command->request >= (command->kind == COMMAND_CANCEL ? 0 : NO_REQUEST) && command->request < MAX_OBJECT_ID &&
           (command->kind != COMMAND_EXCHANGE ||
            (command->send_count >= 0 && command->send_count <= command->list_count / 2));
}

static bool take_entry(merge_t *merge, entry_t *entry, GError **error)
{
    command_t *command = &entry->command;
    if (!is_sound(merge, entry))
        return refuse(error, "the file is damaged");
    if (command->kind == ENTRY_GAVE_UP) {
        g_autofree char *cause = g_strndup(entry->text, command->data_bytes);
        return refuse(error, "rank %d cannot be recorded: %s", merge->rank, cause);
    }
    if (command->kind == COMMAND_SITE) {
        unsigned number;
        bool is_whole = sites_add(merge->sites, entry->text, command->data_bytes, &number);
        g_array_append_val(merge->site_numbers, number);
        return is_whole || refuse(error, "the file is damaged");
    }
    command->site = g_array_index(merge->site_numbers, unsigned, command->site);
    merge->is_whole = command->kind == COMMAND_FINALIZE;
    merge->has_lost_entries = !recording_add(merge->recording, merge->rank, entry, error);
    return !merge->has_lost_entries;
}

static bool read_entries(merge_t *merge, FILE *file, GError **error)
{
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    g_array_set_size(merge->site_numbers, 1);
    merge->is_whole = false;
    for (uint32_t size; fread(&size, sizeof size, 1, file) == 1;) {
        entry_t entry;
        if (size > 2 * LINES_MAX_BYTES)
            return refuse(error, "the file is damaged");
        if (fread(g_byte_array_set_size(bytes, size)->data, 1, size, file) != size)
            break;
        if (!entry_decode(bytes->data, size, &entry))
            return refuse(error, "the file is damaged");
        g_autofree void *list = (void *)entry.list;
        if (!take_entry(merge, &entry, error))
            return false;
    }
    if (ferror(file))
        return refuse(error, "%s", g_strerror(errno));
    return merge->is_whole ||
           refuse(error, "rank %d did not reach MPI_Finalize, so the recording is incomplete", merge->rank);
}

static bool read_part(merge_t *merge, const char *folder, GError **error)
{
    g_autofree char *path = g_strdup_printf(PART_NAME, folder, merge->rank);
    g_autoptr(FILE) file = fopen(path, "rbe");
    if (!file && errno == ENOENT)
        return refuse(error,
                      "%s is missing: rank %d must call MPI_Init through a shared library, see this folder, and get "
                      "LD_PRELOAD and " PART_VARIABLE " from the launcher",
                      path, merge->rank);
    if (file ? read_head(merge, file, error) && read_entries(merge, file, error)
             : refuse(error, "%s", g_strerror(errno)))
        return true;
    if (!merge->has_lost_entries)
        g_prefix_error(error, "%s: ", path);
    return false;
}

merge_outcome_t merge_parts(const char *folder, const char *path, code_patterns_t *patterns, int *ranks_p,
                            GError **error)
{
    g_autofree char *clash = g_strdup_printf(PART_CLASH, folder);
    merge_t merge = {.source = {.site_name = site_name, .site_path = site_path},
                     .sites = sites_new(patterns, NULL),
                     .ranks = 1,
                     .site_numbers = g_array_new(FALSE, TRUE, sizeof(unsigned))};
    bool whole =
        !g_file_test(clash, G_FILE_TEST_EXISTS) ||
        refuse(error, "%s: more than one MPI run has written here, and a trace holds one: record each run by itself",
               folder);
    for (; whole && merge.rank < merge.ranks; merge.rank++)
        whole = read_part(&merge, folder, error);
    bool done = whole && recording_write(merge.recording, path, &merge.source, error);
    *ranks_p = merge.ranks;
    g_clear_pointer(&merge.recording, recording_free);
    g_array_unref(merge.site_numbers);
    sites_free(merge.sites);
    if (done)
        return MERGE_DONE;
    return whole || merge.has_lost_entries ? MERGE_NOT_WRITTEN : MERGE_BAD_PARTS;
}

void merge_remove_parts(const char *folder)
{
    g_autoptr(GDir) files = g_dir_open(folder, 0, NULL);
    for (const char *name; files && (name = g_dir_read_name(files));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        if (g_str_has_suffix(name, ".part"))
            unlink(path);
    }
    g_autofree char *clash = g_strdup_printf(PART_CLASH, folder);
    rmdir(clash);
    rmdir(folder);
}
