#include "report/assumptions.h"

#include "engine/actor.h"
#include "report/costs.h"
#include "report/unnamed.h"

static char *describe_computation(const report_request_t *request, const measured_t *measured)
{
    unit_text_t share = costs_percent(measured->recalled_share);
    unit_text_t ratio = costs_percent(measured->ratio_to_measured);
    if (measured->reuses)
        return g_strdup_printf("%s of the computation is taken from %s. In all it is %s of what this run measured.",
                               share.text, request->computation, ratio.text);
    return g_strdup_printf("%s of the computation has its least time in %d passes. In all it is %s of what the last "
                           "pass measured.",
                           share.text, measured->passes, ratio.text);
}

static char *describe_storage(const profile_t *profile)
{
    if (!profile->storage_latency && !profile->storage_host_bandwidth && !profile->storage_bandwidth)
        return g_strdup("The profile's storage takes no time: set storage.latency, storage.host-bandwidth and "
                        "storage.bandwidth.");
    int count;
    const profile_key_t *keys = profile_keys(&count);
    GString *text = g_string_new("Files are timed by a latency and two bandwidths, with no caches, locks or seeks.");
    const char *before = " These are round defaults, measured on no file system: ";
    for (int i = 0; i < count; i++) {
        if (!(profile->round_storage & profile_storage_bit(&keys[i])))
            continue;
        g_autofree char *value = profile_format(profile, &keys[i]);
        g_string_append_printf(text, "%s%s=%s", before, keys[i].name, value);
        before = ", ";
    }
    return g_string_free(g_string_append(text, profile->round_storage ? "." : ""), FALSE);
}

/* Collisions at that mutex are the model's weakest case, even after a calibration. */
static void explain_mutex(const tally_t *tally, GPtrArray *list)
{
    const double least_share = 0.2;
    simtime_t longest = 0;
    for (int rank = 0; rank < tally->job->setup.ranks; rank++)
        longest = MAX(longest, tally->job->actors[rank].kept_from_mutex);
    double share = (double)longest / (double)MAX(tally->whole_run, 1);
    if (share >= least_share)
        g_ptr_array_add(list, g_strdup_printf("A rank waits for the library's mutex for accumulates during %s of the "
                                              "run. That rests on shm.accumulate-hold, which no benchmark shows, and "
                                              "may be several times too long.",
                                              costs_percent(MIN(share, 1)).text));
}

GPtrArray *assumptions_list(const report_request_t *request, const tally_t *tally)
{
    const job_t *job = tally->job;
    const measured_t *measured = &job->setup.source->measured;
    GPtrArray *list = g_ptr_array_new_with_free_func(g_free);
    if (!job->profile->is_calibrated)
        g_ptr_array_add(list, g_strdup("The profile is uncalibrated: its costs are round figures. `rmasim calibrate` "
                                       "fits them to a cluster."));
    if (tally->files.are_used)
        g_ptr_array_add(list, describe_storage(job->profile));
    if (job->profile->progress_mode == PROGRESS_THREAD)
        g_ptr_array_add(list, g_strdup("Each progress thread is given a free core, and never slows its rank."));
    if (job->setup.source->has_shared_flags)
        g_ptr_array_add(list, g_strdup("A lock in a shared window that is taken and released between two MPI calls is "
                                       "never contended, and may be up to 100 times too fast."));
    explain_mutex(tally, list);
    if (measured->reuses || measured->passes > 1)
        g_ptr_array_add(list, describe_computation(request, measured));
    if (request->factors)
        g_ptr_array_add(list, g_strdup_printf("Computation is scaled by the factors in %s.", request->factors));
    unnamed_explain(tally, list);
    return list;
}

const char *assumptions_cure(const tally_t *tally)
{
    const measured_t *measured = &tally->job->setup.source->measured;
    if (measured->reuses)
        return measured->has_least_times
                   ? "Keep the computation anew with more passes, on a quieter machine, to tell noise from imbalance."
                   : "Keep the computation anew with --passes 5 to tell noise from imbalance.";
    return measured->has_least_times
               ? "More passes, on a quieter machine, would tell noise from imbalance."
               : "Run with --passes 5 to tell noise from imbalance, or with --compute none if the program hardly "
                 "computes.";
}

void assumptions_warn(const tally_t *tally)
{
    const source_t *source = tally->job->setup.source;
    if (tally->doubt.all > tally->predicted / 10)
        g_ptr_array_add(source->caveats,
                        g_strconcat("This machine's noise may have lengthened the time by more than 10 %. ",
                                    source->measured.has_least_times ? "More passes would lessen that"
                                                                     : "--passes 5 removes most of that",
                                    source->measured.reuses ? ", in the run that keeps the computation." : ".", NULL));
}
