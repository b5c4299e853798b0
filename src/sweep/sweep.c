#include "sweep/sweep.h"

#include "base/output.h"
#include "report/fields.h"
#include "sweep/inputs.h"
#include "sweep/outputs.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FORMAT = 1 };

sweep_t *sweep_new(void)
{
    sweep_t *sweep = g_new0(sweep_t, 1);
    sweep->lock = -1;
    return sweep;
}

void sweep_free(sweep_t *sweep)
{
    sweep_plan_clear(&sweep->plan);
    if (sweep->lock >= 0)
        close(sweep->lock);
    g_free(sweep->folder);
    g_free(sweep->real_folder);
    g_free(sweep->token);
    json_decref(sweep->reused);
    g_free(sweep->directory);
    g_free(sweep->environment);
    g_free(sweep->slurm_job);
    g_free(sweep);
}

static const char *text_of(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static json_t *load(const char *path, GError **error)
{
    json_error_t fault;
    g_autoptr(json_t) json = json_load_file(path, 0, &fault);
    json_int_t format = json_integer_value(json_object_get(json, "format"));
    if (!json && fault.line < 0)
        (void)refuse(error, "%s: %s", path, g_strerror(errno));
    else if (!json)
        (void)refuse(error, "%s:%d: %s", path, fault.line, fault.text);
    else if (format > FORMAT)
        (void)refuse(error, "%s: format %" JSON_INTEGER_FORMAT " needs a later release of rmasim", path, format);
    else if (format < 1)
        (void)refuse(error, "%s: it has no format number, so no sweep wrote it", path);
    else
        return g_steal_pointer(&json);
    return NULL;
}

static bool store(const char *path, const json_t *json, GError **error)
{
    g_autofree char *text = json_dumps(json, JSON_INDENT(1));
    g_autoptr(GString) content = g_string_append_c(g_string_new(text), '\n');
    return output_write(path, content, error);
}

static bool set_folder(sweep_t *sweep, const char *folder, GError **error)
{
    g_autofree char *real = realpath(folder, NULL);
    if (!real)
        return refuse(error, "%s: %s", folder, g_strerror(errno));
    sweep->folder = g_strdup(folder);
    sweep->real_folder = g_strconcat(real, "/", NULL);
    return true;
}

sweep_t *sweep_open(const char *folder, GError **error)
{
    g_autoptr(sweep_t) sweep = sweep_new();
    g_autofree char *path = g_build_filename(folder, "sweep.json", NULL);
    g_autoptr(json_t) json = load(path, error);
    if (!json || !set_folder(sweep, folder, error))
        return NULL;
    sweep->token = g_strdup(text_of(json, "token"));
    sweep->reused = json_incref(json_object_get(json, "reused"));
    sweep->directory = g_strdup(text_of(json, "directory"));
    sweep->environment = g_strdup(text_of(json, "environment"));
    sweep->slurm_job = g_strdup(text_of(json, "slurm_job"));
    sweep->has_pages = field_is_true(json, "pages");
    if (!sweep->token || !sweep->directory || !sweep->environment)
        (void)refuse(error, "the token, directory or environment is missing");
    else if (sweep_plan_from_json(&sweep->plan, json_object_get(json, "plan"), error))
        return g_steal_pointer(&sweep);
    g_prefix_error(error, "%s: ", path);
    return NULL;
}

bool sweep_begin(sweep_t *sweep, const char *folder, GError **error)
{
    g_autofree char *id = sweep_plan_id(&sweep->plan), *named = g_build_filename("rmasim-sweeps", id, NULL);
    folder = folder ? folder : named;
    if (g_mkdir_with_parents(folder, ACCESSPERMS) != 0)
        return refuse(error, "cannot create %s: %s", folder, g_strerror(errno));
    if (!set_folder(sweep, folder, error))
        return false;
    g_autofree char *lock = g_build_filename(folder, "sweep.lock", NULL);
    sweep->lock = open(lock, O_RDWR | O_CREAT | O_CLOEXEC, DEFFILEMODE);
    if (sweep->lock < 0)
        return refuse(error, "cannot write %s: %s", lock, g_strerror(errno));
    /* Some cluster file systems have no locks. */
    if (flock(sweep->lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        return refuse(error, "another sweep is running in %s: wait for it, or give --dir", folder);

    g_autofree char *directory = getcwd(NULL, 0);
    sweep->token = g_uuid_string_random();
    sweep->reused = json_object();
    sweep->directory = sweep_path_escape(directory ? directory : "/");
    /* A trace cannot read the environment. */
    sweep->environment = g_str_equal(sweep->plan.options[0], "run") ? sweep_environment() : g_strdup("");
    return true;
}

bool sweep_save(const sweep_t *sweep, GError **error)
{
    g_autofree char *path = g_build_filename(sweep->folder, "sweep.json", NULL);
    g_autoptr(json_t) json =
        json_pack("{si so ss ss ss ss? sO sb}", "format", FORMAT, "plan", sweep_plan_to_json(&sweep->plan), "token",
                  sweep->token, "directory", sweep->directory, "environment", sweep->environment, "slurm_job",
                  sweep->slurm_job, "reused", sweep->reused, "pages", sweep->has_pages);
    return store(path, json, error);
}

char *sweep_run_path(const sweep_t *sweep, const char *folder, int run, const char *suffix)
{
    g_autofree char *id = sweep_plan_run_id(&sweep->plan, run), *name = g_strjoin(".", id, suffix, NULL);
    return g_build_filename(folder, name, NULL);
}

/* The last thing that rmasim said in a log, for g_free. */
static char *read_last_message(const char *path, int status)
{
    static const char prefix[] = "rmasim: ";
    char tail[16 * 1024 + 1] = {0};
    FILE *log = fopen(path, "re");
    if (log) {
        (void)fseek(log, 1 - (long)sizeof tail, SEEK_END);
        size_t length = fread(tail, 1, sizeof tail - 1, log);
        for (char *nul = tail; (nul = memchr(nul, '\0', tail + length - nul));)
            *nul = ' ';
        fclose(log);
    }
    const char *message = g_strrstr(tail, prefix);
    if (!message)
        return g_strdup_printf("it ended with status %d", status);
    message += strlen(prefix);
    return g_strndup(message, strcspn(message, "\n"));
}

static bool parse_result(json_t *result, sweep_record_t *record)
{
    json_t *measurement = json_object_get(result, "measurement");
    json_t *uncertainty = json_object_get(result, "uncertainty_seconds");
    record->uncertainty = uncertainty ? json_number_value(uncertainty) : NAN;
    record->own_uncertainty = json_number_value(json_object_get(measurement, "own_uncertainty_seconds"));
    record->computation = text_of(measurement, "file");
    record->waits = json_object_get(result, "waits");
    record->caveats = json_object_get(result, "caveats");
    return json_unpack(result, "{si sF}", "ranks", &record->ranks, "simulated_seconds", &record->seconds) == 0 &&
           record->ranks > 0 && record->seconds >= 0 && record->seconds <= G_MAXINT;
}

bool sweep_record_write(const sweep_t *sweep, int run, int status, json_t *inputs, GError **error)
{
    g_autofree char *path = sweep_run_path(sweep, sweep->real_folder, run, "json");
    g_autofree char *report_path = sweep_run_path(sweep, sweep->real_folder, run, "report.json");
    g_autofree char *log_path = sweep_run_path(sweep, sweep->real_folder, run, "log");
    g_autofree char *named = sweep_output_path(sweep, run, "--json");
    bool has_report = status == 0 && !(named && output_is_stream(named));
    g_autoptr(json_t) report = has_report ? json_load_file(named ? named : report_path, 0, NULL) : NULL;
    if (report && named && !fields_write(report_path, report, error))
        return false;
    sweep_outputs_stamp(sweep, run, inputs);
    sweep_record_t got = {0};
    json_t *result = NULL;
    g_autofree char *message = NULL;
    if (parse_result(report, &got))
        result = json_pack("{si sf sO* sO* sO* sO*}", "ranks", got.ranks, "simulated_seconds", got.seconds, "waits",
                           got.waits, "caveats", got.caveats, "uncertainty_seconds",
                           json_object_get(report, "uncertainty_seconds"), "measurement",
                           json_object_get(report, "measurement"));
    else
        message = status ? read_last_message(log_path, status) : g_strdup("it wrote no results");

    json_t *values = json_object();
    for (const sweep_key_t *key = sweep->plan.keys; key < sweep->plan.keys + sweep->plan.key_count; key++)
        json_object_set_new(values, key->name, json_string(sweep_key_value(key, run)));
    g_autoptr(json_t) json =
        json_pack("{si ss so si so so? ss ss sO?}", "format", FORMAT, "token", sweep->token, "values", values, "status",
                  result || status ? status : EXIT_FAILURE, "message", page_text(message), "result", result,
                  "directory", sweep->directory, "environment", sweep->environment, "inputs", inputs);
    return store(path, json, error);
}

/* Whichever sweep wrote it. */
static bool read_any_record(const sweep_t *sweep, int run, sweep_record_t *record, GError **error)
{
    g_autofree char *path = sweep_run_path(sweep, sweep->real_folder, run, "json");
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return true;
    json_t *json = record->json = load(path, error);
    if (!json)
        return false;
    record->message = text_of(json, "message");
    record->inputs = json_object_get(json, "inputs");
    bool whole = json_unpack(json, "{si}", "status", &record->status) == 0 && record->status >= 0 &&
                 record->status <= G_MAXUINT8 &&
                 (record->status ? record->message != NULL : parse_result(json_object_get(json, "result"), record));
    return whole || refuse(error, "%s: the status or the result is missing or out of range", path);
}

bool sweep_record_read(const sweep_t *sweep, int run, sweep_record_t *record, GError **error)
{
    g_autofree char *id = sweep_plan_run_id(&sweep->plan, run);
    if (!read_any_record(sweep, run, record, error))
        return false;
    if (g_strcmp0(text_of(record->json, "token"), sweep->token) != 0 && !json_object_get(sweep->reused, id))
        sweep_record_clear(record);
    return true;
}

void sweep_record_clear(sweep_record_t *record)
{
    json_decref(record->json);
    *record = (sweep_record_t){0};
}

/* Why a finished run is out of date, for g_free, or NULL. */
static char *find_change(const sweep_t *sweep, const sweep_record_t *record)
{
    if (!json_is_object(record->inputs))
        return g_strdup("this system does not show which files a run reads");
    if (g_strcmp0(text_of(record->json, "directory"), sweep->directory) != 0)
        return g_strdup("the working directory has changed");
    if (!sweep->shares && record->computation && g_str_has_prefix(record->computation, sweep->real_folder))
        return g_strdup("they shared their computation");
    g_autofree char *path = sweep_inputs_changed(record->inputs);
    if (path)
        return g_strdup_printf("%s has changed", path);
    if (g_strcmp0(text_of(record->json, "environment"), sweep->environment) != 0)
        return g_strdup("the environment variables have changed");
    return NULL;
}

GArray *sweep_find_pending(sweep_t *sweep, sweep_reuse_t reuse)
{
    GArray *pending = g_array_new(FALSE, FALSE, sizeof(int));
    g_autofree char *first_change = NULL;
    int changed = 0;
    for (int run = 0; run < sweep->plan.runs; run++) {
        g_auto(sweep_record_t) record = {0};
        bool finished = reuse != SWEEP_REUSE_NONE && read_any_record(sweep, run, &record, NULL) && record.json &&
                        record.status == 0;
        g_autofree char *change = finished && reuse != SWEEP_REUSE_ALL ? find_change(sweep, &record) : NULL;
        g_autofree char *id = sweep_plan_run_id(&sweep->plan, run);
        if (finished && !change)
            json_object_set_new(sweep->reused, id, json_true());
        else
            g_array_append_val(pending, run);
        if (change && changed++ == 0)
            first_change = g_steal_pointer(&change);
    }
    if (json_object_size(sweep->reused))
        fprintf(stderr, "Reusing %zu of %d runs from %s.\n", json_object_size(sweep->reused), sweep->plan.runs,
                sweep->folder);
    if (changed)
        fprintf(stderr, "Not reusing %d of %d runs: %s. --reuse all would keep them.\n", changed, sweep->plan.runs,
                first_change);
    return pending;
}
