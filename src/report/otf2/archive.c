/* The archive and its definitions. */
#include "base/output.h"
#include "config.h"
#include "report/otf2/otf2.h"

#include <inttypes.h>

static OTF2_ErrorCode note_error(void *context, const char *file G_GNUC_UNUSED, uint64_t line G_GNUC_UNUSED,
                                 const char *function G_GNUC_UNUSED, OTF2_ErrorCode code,
                                 const char *format G_GNUC_UNUSED, va_list arguments G_GNUC_UNUSED)
{
    OTF2_ErrorCode *first = context;
    if (*first == OTF2_SUCCESS && code > OTF2_SUCCESS)
        *first = code;
    return code;
}

static OTF2_FlushType always_flush(void *context G_GNUC_UNUSED, OTF2_FileType type G_GNUC_UNUSED,
                                   OTF2_LocationRef location G_GNUC_UNUSED, void *caller G_GNUC_UNUSED,
                                   bool is_last G_GNUC_UNUSED)
{
    return OTF2_FLUSH;
}

/* A string must be defined before its first use. */
typedef struct {
    export_t *exporter;
    OTF2_GlobalDefWriter *writer;
    guint strings;
} definer_t;

static OTF2_StringRef define_string(definer_t *definer, const char *text)
{
    OTF2_StringRef number = export_string(definer->exporter, text);
    for (const GPtrArray *all = definer->exporter->strings.values; definer->strings < all->len; definer->strings++)
        OTF2_GlobalDefWriter_WriteString(definer->writer, definer->strings,
                                         g_bytes_get_data(all->pdata[definer->strings], NULL));
    return number;
}

static OTF2_StringRef define_numbered(definer_t *definer, const char *noun, unsigned number)
{
    g_autofree char *text = g_strdup_printf("%s %u", noun, number);
    return define_string(definer, text);
}

static void define_locations(definer_t *definer, const uint64_t *event_counts)
{
    const job_setup_t *setup = &definer->exporter->job->setup;
    OTF2_GlobalDefWriter *writer = definer->writer;
    int host_count;
    const host_t *hosts = topology_hosts(setup->topology, &host_count);
    g_autofree OTF2_SystemTreeNodeRef *nodes = g_new0(OTF2_SystemTreeNodeRef, host_count);
    OTF2_SystemTreeNodeRef last_node = 0;
    OTF2_StringRef machine = define_string(definer, "machine"), node = define_string(definer, "node");
    OTF2_GlobalDefWriter_WriteSystemTreeNode(writer, 0, machine, machine, OTF2_UNDEFINED_SYSTEM_TREE_NODE);
    for (int rank = 0; rank < setup->ranks; rank++) {
        int host = setup->host_of[rank];
        if (!nodes[host]) {
            nodes[host] = ++last_node;
            OTF2_GlobalDefWriter_WriteSystemTreeNode(writer, last_node, define_string(definer, hosts[host].name), node,
                                                     0);
        }
    }
    for (int rank = 0; rank < setup->ranks; rank++)
        OTF2_GlobalDefWriter_WriteLocationGroup(writer, rank, define_numbered(definer, "MPI Rank", rank),
                                                OTF2_LOCATION_GROUP_TYPE_PROCESS, nodes[setup->host_of[rank]],
                                                OTF2_UNDEFINED_LOCATION_GROUP);
    for (int rank = 0; rank < setup->ranks; rank++)
        OTF2_GlobalDefWriter_WriteLocation(writer, rank, define_string(definer, "Master thread"),
                                           OTF2_LOCATION_TYPE_CPU_THREAD, event_counts[rank], rank);
}

/* The calls of one family are neighbours in calls.def. */
static OTF2_RegionRole role_of(call_t call)
{
    if (g_str_has_prefix(call_name(call), "MPI_File_"))
        return OTF2_REGION_ROLE_FILE_IO;
    if (call >= CALL_Win_create && call <= CALL_Win_sync)
        return OTF2_REGION_ROLE_RMA;
    if (call >= CALL_Barrier && call < CALL_Win_create)
        return call == CALL_Barrier ? OTF2_REGION_ROLE_BARRIER : OTF2_REGION_ROLE_COLL_OTHER;
    return call >= CALL_Send && call < CALL_Wait ? OTF2_REGION_ROLE_POINT2POINT : OTF2_REGION_ROLE_FUNCTION;
}

static void define_regions(definer_t *definer)
{
    const GPtrArray *calls = definer->exporter->calls.values;
    OTF2_StringRef empty = define_string(definer, ""), mpi = define_string(definer, "MPI");
    OTF2_GlobalDefWriter_WriteParadigm(definer->writer, OTF2_PARADIGM_MPI, mpi, OTF2_PARADIGM_CLASS_PROCESS);
    for (guint i = 0; i < calls->len; i++) {
        call_t call = *(const call_t *)g_bytes_get_data(calls->pdata[i], NULL);
        OTF2_StringRef name = define_string(definer, call_name(call));
        OTF2_GlobalDefWriter_WriteRegion(definer->writer, i, name, name, empty, role_of(call), OTF2_PARADIGM_MPI,
                                         OTF2_REGION_FLAG_NONE, mpi, 0, 0);
    }
}

static void define_attributes(definer_t *definer)
{
    static const char *const texts[ATTRIBUTE_COUNT][2] = {
        [SITE_ATTRIBUTE] = {"site", "Where the program made the call"},
        [FUNCTION_ATTRIBUTE] = {"function", "The program's function that has this line"},
        [PATH_ATTRIBUTE] = {"path", "The frames that led to the call, innermost first"}};
    for (int i = 0; i < ATTRIBUTE_COUNT; i++) {
        OTF2_StringRef name = define_string(definer, texts[i][0]);
        OTF2_GlobalDefWriter_WriteAttribute(definer->writer, i, name, define_string(definer, texts[i][1]),
                                            OTF2_TYPE_STRING);
    }
}

static void define_communication(definer_t *definer)
{
    const export_t *exporter = definer->exporter;
    OTF2_GlobalDefWriter *writer = definer->writer;
    OTF2_StringRef empty = define_string(definer, "");
    size_t size;
    const uint64_t *members = export_members(exporter, 0, &size);
    OTF2_GlobalDefWriter_WriteGroup(writer, 0, empty, OTF2_GROUP_TYPE_COMM_LOCATIONS, OTF2_PARADIGM_MPI,
                                    OTF2_GROUP_FLAG_NONE, size, members);
    for (guint i = 0; i < exporter->groups.values->len; i++) {
        members = g_bytes_get_data(exporter->groups.values->pdata[i], &size);
        OTF2_GlobalDefWriter_WriteGroup(writer, export_group_reference(i), empty, OTF2_GROUP_TYPE_COMM_GROUP,
                                        OTF2_PARADIGM_MPI, OTF2_GROUP_FLAG_NONE, size / sizeof *members, members);
    }
    for (guint i = 0; i < exporter->comm_groups->len; i++)
        OTF2_GlobalDefWriter_WriteComm(
            writer, i, i ? define_numbered(definer, "communicator", i) : define_string(definer, "MPI_COMM_WORLD"),
            export_group_reference(g_array_index(exporter->comm_groups, uint32_t, i)), OTF2_UNDEFINED_COMM,
            OTF2_COMM_FLAG_NONE);
    for (guint i = 0; i < exporter->windows->len; i++) {
        const exported_window_t *window = &g_array_index(exporter->windows, exported_window_t, i);
        OTF2_GlobalDefWriter_WriteRmaWin(
            writer, i, window->name ? define_string(definer, window->name) : define_numbered(definer, "window", i),
            window->comm, OTF2_RMA_WIN_FLAG_CREATE_DESTROY_EVENTS);
    }
}

static void define_files(definer_t *definer)
{
    const GArray *files = definer->exporter->files;
    OTF2_GlobalDefWriter *writer = definer->writer;
    if (!files->len)
        return;
    OTF2_StringRef paradigm = define_string(definer, "MPI-IO");
    OTF2_GlobalDefWriter_WriteIoParadigm(writer, 0, paradigm, paradigm, OTF2_IO_PARADIGM_CLASS_PARALLEL,
                                         OTF2_IO_PARADIGM_FLAG_NONE, 0, NULL, NULL, NULL);
    for (guint i = 0; i < files->len; i++) {
        const exported_file_t *file = &g_array_index(files, exported_file_t, i);
        OTF2_StringRef name = file->name ? define_string(definer, file->name) : define_numbered(definer, "file", i);
        OTF2_GlobalDefWriter_WriteIoRegularFile(writer, i, name, 0);
        OTF2_GlobalDefWriter_WriteIoHandle(writer, i, name, i, 0,
                                           file->name ? OTF2_IO_HANDLE_FLAG_NONE : OTF2_IO_HANDLE_FLAG_PRE_CREATED,
                                           file->comm, OTF2_UNDEFINED_IO_HANDLE);
        if (!file->name)
            OTF2_GlobalDefWriter_WriteIoPreCreatedHandleState(writer, i, OTF2_IO_ACCESS_MODE_READ_WRITE,
                                                              OTF2_IO_STATUS_FLAG_NONE);
    }
}

static void define_all(export_t *exporter, OTF2_Archive *archive, const uint64_t *event_counts)
{
    definer_t definer = {exporter, OTF2_Archive_GetGlobalDefWriter(archive), 0};
    if (!definer.writer)
        return;
    OTF2_GlobalDefWriter_WriteClockProperties(definer.writer, SIMTIME_SECOND, 0, exporter->job->events->now + 1,
                                              OTF2_UNDEFINED_TIMESTAMP);
    define_regions(&definer);
    define_attributes(&definer);
    define_locations(&definer, event_counts);
    define_communication(&definer);
    define_files(&definer);
}

/* Signals are held, so that the caller can clear up first. */
static bool is_interrupted(void)
{
    sigset_t pending;
    sigpending(&pending);
    return sigismember(&pending, SIGINT) || sigismember(&pending, SIGTERM);
}

static bool write_rank(export_t *exporter, OTF2_Archive *archive, int rank, uint64_t *event_count_p, GError **error)
{
    OTF2_EvtWriter *writer = OTF2_Archive_GetEvtWriter(archive, rank);
    if (!writer)
        return true;
    bool done = otf2_write_events(exporter, rank, writer, error);
    OTF2_EvtWriter_GetNumberOfEvents(writer, event_count_p);
    OTF2_Archive_CloseEvtWriter(archive, writer);
    /* Readers want a file of local definitions, even an empty one. */
    OTF2_Archive_CloseDefWriter(archive, OTF2_Archive_GetDefWriter(archive, rank));
    return done && (!is_interrupted() || refuse(error, "interrupted"));
}

bool otf2_write_archive(export_t *exporter, const char *folder, GError **error)
{
    static const OTF2_FlushCallbacks flushing = {.otf2_pre_flush = always_flush};
    const uint64_t bytes_per_member = 10;
    int ranks = exporter->job->setup.ranks;
    OTF2_ErrorCode failure = OTF2_SUCCESS;
    OTF2_Error_RegisterCallback(note_error, &failure);
    OTF2_Archive *archive = OTF2_Archive_Open(folder, ARCHIVE_NAME, OTF2_FILEMODE_WRITE, OTF2_CHUNK_SIZE_MIN,
                                              MIN(OTF2_CHUNK_SIZE_MIN + bytes_per_member * ranks, OTF2_CHUNK_SIZE_MAX),
                                              OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
    bool done = true;
    if (archive) {
        g_autofree uint64_t *event_counts = g_new0(uint64_t, ranks);
        OTF2_Archive_SetFlushCallbacks(archive, &flushing, NULL);
        OTF2_Archive_SetSerialCollectiveCallbacks(archive);
        OTF2_Archive_SetCreator(archive, PACKAGE_STRING);
        OTF2_Archive_OpenEvtFiles(archive);
        OTF2_Archive_OpenDefFiles(archive);
        for (int rank = 0; rank < ranks && done && !failure; rank++)
            done = write_rank(exporter, archive, rank, &event_counts[rank], error);
        OTF2_Archive_CloseEvtFiles(archive);
        OTF2_Archive_CloseDefFiles(archive);
        if (done && !failure)
            define_all(exporter, archive, event_counts);
        OTF2_Archive_Close(archive);
    }
    OTF2_Error_RegisterCallback(NULL, NULL);
    return done && ((archive && !failure) ||
                    refuse(error, "cannot write %s: %s", exporter->folder, OTF2_Error_GetDescription(failure)));
}
