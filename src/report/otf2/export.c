/* Follows the job, and puts the finished archive in its place. */
#include "base/output.h"
#include "engine/communicator.h"
#include "engine/region.h"
#include "report/otf2/otf2.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static catalog_t catalog_new(void)
{
    return (catalog_t){g_hash_table_new(g_bytes_hash, g_bytes_equal),
                       g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref)};
}

static void catalog_clear(catalog_t *catalog)
{
    g_hash_table_unref(catalog->numbers);
    g_ptr_array_unref(catalog->values);
}

uint32_t catalog_number(catalog_t *catalog, const void *value, size_t size)
{
    g_autoptr(GBytes) key = g_bytes_new(value, size);
    void *number;
    if (!g_hash_table_lookup_extended(catalog->numbers, key, NULL, &number)) {
        number = GUINT_TO_POINTER(catalog->values->len);
        g_hash_table_insert(catalog->numbers, key, number);
        g_ptr_array_add(catalog->values, g_bytes_ref(key));
    }
    return GPOINTER_TO_UINT(number);
}

static uint32_t number_comm(export_t *exporter, const comm_t *comm)
{
    void *context = GSIZE_TO_POINTER(comm->context), *number;
    if (g_hash_table_lookup_extended(exporter->comms, context, NULL, &number))
        return GPOINTER_TO_UINT(number);
    g_autofree uint64_t *members = g_new(uint64_t, comm_size(comm));
    for (int rank = 0; rank < comm_size(comm); rank++)
        members[rank] = comm_world_rank(comm, rank);
    uint32_t group = catalog_number(&exporter->groups, members, comm_size(comm) * sizeof *members);
    number = GUINT_TO_POINTER(exporter->comm_groups->len);
    g_array_append_val(exporter->comm_groups, group);
    g_hash_table_insert(exporter->comms, context, number);
    return GPOINTER_TO_UINT(number);
}

static void describe_window(export_t *exporter, const record_t *record, command_t *command)
{
    const order_t *order = record->order;
    g_array_set_size(exporter->windows, MAX((int)exporter->windows->len, record->window + 1));
    exported_window_t *window = &g_array_index(exporter->windows, exported_window_t, record->window);
    if (command->kind == COMMAND_WIN_CREATE)
        window->comm = command->object;
    if (command->kind == COMMAND_WIN_NAME && !window->name && order->data)
        window->name = g_utf8_make_valid(order->data, order->command.data_bytes);
    command->object = record->window;
    if (command->kind != COMMAND_POST && command->kind != COMMAND_START)
        return;
    size_t size;
    const uint64_t *members = export_members(exporter, window->comm, &size);
    g_autofree uint64_t *listed = g_new(uint64_t, command->list_count);
    for (int64_t i = 0; i < command->list_count; i++)
        listed[i] = members[order->list[i]];
    command->group = catalog_number(&exporter->groups, listed, command->list_count * sizeof *listed);
}

static void describe_file(export_t *exporter, const order_t *order, command_t *command)
{
    uint32_t comm = command->object, number = catalog_number(&exporter->file_comms, &comm, sizeof comm);
    g_array_set_size(exporter->files, exporter->file_comms.values->len);
    exported_file_t *file = &g_array_index(exporter->files, exported_file_t, number);
    file->comm = comm;
    if (command->kind == COMMAND_FILE_OPEN && !file->name)
        file->name = order->data ? g_utf8_make_valid(order->data, command->data_bytes) : g_strdup("");
    command->object = (int32_t)number;
}

static void take_outcome(command_t *command, const completion_t *completion)
{
    command->peer = completion->source;
    command->tag = completion->tag;
    command->bytes = completion->bytes;
    command->flags |= completion->cancelled ? FLAG_CANCELLED : 0;
}

static void add(export_t *exporter, int rank, const entry_t *entry)
{
    GError *error = NULL;
    if (!exporter->job->error && !spool_append(exporter->spool, rank, entry, &error))
        job_fail(exporter->job, error);
}

static void command_done(observer_t *observer, const record_t *record)
{
    export_t *exporter = (export_t *)observer;
    entry_t entry = {record->order->command, record->order->list, .began = record->began,
                     .length = record->ended - record->began};
    command_t *command = &entry.command;
    command_kind_t kind = command->kind;
    const membership_t *membership = comm_membership(&exporter->job->actors[record->rank]);
    if (command_family(kind) == FAMILY_LOCAL && command->call == CALL_NONE)
        return;
    exporter->opens_region |= region_opens(command);
    if (command_has(kind, TRAIT_ON_COMM) && membership)
        command->object = (int32_t)number_comm(exporter, membership->comm);
    if (record->window != NO_WINDOW)
        describe_window(exporter, record, command);
    if (export_names_file(kind))
        describe_file(exporter, record->order, command);
    if (kind == COMMAND_RECEIVE && command->request == NO_REQUEST)
        take_outcome(command, &record->reply->status);
    if (kind == COMMAND_PROBE)
        command->message = record->reply->status.source == ANY_PEER ? -1 : record->reply->message;
    if (kind != COMMAND_WAIT && command_family(kind) != FAMILY_COLLECTIVE)
        command->list_count = 0;
    command->data_bytes = command->compute = command->displacement = 0;
    command->address = 0;
    add(exporter, record->rank, &entry);
}

static void request_done(observer_t *observer, int rank, const completion_t *completion)
{
    entry_t entry = entry_of(ENTRY_COMPLETION);
    entry.command.request = completion->request;
    take_outcome(&entry.command, completion);
    add((export_t *)observer, rank, &entry);
}

static bool is_archive_file(const char *name, int depth)
{
    static const char *const names[] = {ARCHIVE_NAME, ARCHIVE_NAME ".otf2", ARCHIVE_NAME ".def", NULL};
    return depth ? g_str_has_suffix(name, ".evt") || g_str_has_suffix(name, ".def") : g_strv_contains(names, name);
}

/* Returns whether the folder has nothing but an archive's files. */
static bool visit_archive(const char *folder, int depth, bool removes)
{
    g_autoptr(GDir) files = g_dir_open(folder, 0, NULL);
    for (const char *name; files && (name = g_dir_read_name(files));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        if (!is_archive_file(name, depth) || g_file_test(path, G_FILE_TEST_IS_SYMLINK) ||
            (g_str_equal(name, ARCHIVE_NAME) && !visit_archive(path, depth + 1, removes)))
            return false;
        if (removes)
            unlink(path);
    }
    return files && (!removes || rmdir(folder) == 0);
}

static bool refuse_folder(const char *folder, GError **error)
{
    return refuse(error, "cannot write %s: %s", folder, g_strerror(errno));
}

static bool check_folder(const char *folder, GError **error)
{
    g_autofree char *parent = g_path_get_dirname(folder);
    if (g_file_test(folder, G_FILE_TEST_EXISTS) && !visit_archive(folder, 0, false))
        return refuse(error, "--otf2: %s is not an earlier archive, and would be lost: name a new folder", folder);
    return access(parent, W_OK | X_OK) == 0 || refuse_folder(folder, error);
}

static void clear_window(void *window)
{
    g_free(((exported_window_t *)window)->name);
}

static void clear_file(void *file)
{
    g_free(((exported_file_t *)file)->name);
}

export_t *export_new(job_t *job, const char *folder, GError **error)
{
    g_autofree char *real = realpath(folder, NULL);
    g_autofree char *path = g_canonicalize_filename(real ? real : folder, NULL);
    spool_t *spool = check_folder(path, error) ? spool_new(job->setup.ranks, error) : NULL;
    if (!spool)
        return NULL;
    export_t *exporter = g_new(export_t, 1);
    *exporter = (export_t){.observer = {.command_done = command_done, .request_done = request_done},
                           .job = job,
                           .folder = g_steal_pointer(&path),
                           .spool = spool,
                           .groups = catalog_new(),
                           .calls = catalog_new(),
                           .strings = catalog_new(),
                           .comms = g_hash_table_new(NULL, NULL),
                           .file_comms = catalog_new(),
                           .files = g_array_new(FALSE, TRUE, sizeof(exported_file_t)),
                           .comm_groups = g_array_new(FALSE, FALSE, sizeof(uint32_t)),
                           .windows = g_array_new(FALSE, TRUE, sizeof(exported_window_t))};
    g_array_set_clear_func(exporter->windows, clear_window);
    g_array_set_clear_func(exporter->files, clear_file);
    number_comm(exporter, ((membership_t *)id_table_get(&job->actors[0].memberships, COMM_WORLD_ID))->comm);
    job_observe(job, &exporter->observer);
    return exporter;
}

void export_free(export_t *exporter)
{
    spool_free(exporter->spool);
    catalog_clear(&exporter->groups);
    catalog_clear(&exporter->calls);
    catalog_clear(&exporter->strings);
    g_hash_table_unref(exporter->comms);
    g_array_unref(exporter->comm_groups);
    g_array_unref(exporter->windows);
    catalog_clear(&exporter->file_comms);
    g_array_unref(exporter->files);
    g_free(exporter->folder);
    g_free(exporter);
}

static bool swap_in(const char *fresh, const char *stale, const char *folder, GError **error)
{
    if (rename(folder, stale) != 0 && errno != ENOENT)
        return refuse_folder(folder, error);
    if (rename(fresh, folder) == 0)
        return true;
    refuse_folder(folder, error);
    (void)rename(stale, folder);
    return false;
}

bool export_finish(export_t *exporter, GError **error)
{
    g_autofree char *staging = g_strconcat(exporter->folder, ".XXXXXX", NULL);
    sigset_t before = output_hold_signals();
    sighandler_t on_size = signal(SIGXFSZ, SIG_IGN);
    bool done = check_folder(exporter->folder, error) && (g_mkdtemp(staging) || refuse_folder(exporter->folder, error));
    if (done) {
        g_autofree char *fresh = g_build_filename(staging, "new", NULL);
        g_autofree char *stale = g_build_filename(staging, "old", NULL);
        done = otf2_write_archive(exporter, fresh, error) && swap_in(fresh, stale, exporter->folder, error);
        visit_archive(done ? stale : fresh, 0, true);
        rmdir(staging);
    }
    (void)signal(SIGXFSZ, on_size);
    sigprocmask(SIG_SETMASK, &before, NULL);
    return done;
}
