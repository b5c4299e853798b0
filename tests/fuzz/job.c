#include "job.h"

#include "engine/world.h"
#include "report/report.h"
#include "rma/rma.h"

#include <math.h>

static void choose_value(profile_t *profile, const profile_key_t *key, int digit)
{
    static const double units[] = {[KEY_TIME] = 20e-9, [KEY_SIZE] = 8,    [KEY_COUNT] = 1,     [KEY_BANDWIDTH] = 1e8,
                                   [KEY_RATE] = 1e6,   [KEY_SPEED] = 1e8, [KEY_NUMBER] = 0.25, [KEY_FACTOR] = 0.25};
    g_autofree char *listed = profile_words(key);
    if (!listed) {
        profile_set_number(profile, key, units[key->type] * ldexp(1, digit - 1));
        return;
    }
    g_auto(GStrv) words = g_strsplit(listed, "|", 0);
    profile_set(profile, key->name, words[digit % g_strv_length(words)], NULL);
}

static void choose_profile(profile_t *profile, const char *digits)
{
    int count;
    const profile_key_t *keys = profile_keys(&count);
    profile_init(profile);
    /* SimGrid's model cannot be started twice in a process, and tiny packets only take long. */
    for (int i = 0; i < count && g_ascii_isdigit(digits[i]); i++)
        if (digits[i] != '0' && !g_str_has_prefix(keys[i].name, "net."))
            choose_value(profile, &keys[i], digits[i] - '0');
}

static void give_up(void *job)
{
    job_fail(job, g_error_new(RMASIM_ERROR, STATUS_STUCK, "the time is up"));
}

void fuzz_job(const char *input, int ranks, source_t *(*connect)(void *context, const job_setup_t *setup),
              void *context)
{
    const char *mark = strstr(input, "#!"), *digits = mark && g_ascii_isdigit(mark[2]) ? mark + 2 : "0";
    int per_host = 1 + (digits[0] - '0') % 3;
    profile_t profile;
    choose_profile(&profile, digits + 1);
    if (!profile_check(&profile, NULL))
        return;
    g_autoptr(topology_t) topology = topology_default(ranks, 2, NULL);
    g_autoptr(world_t) world = world_new(&(world_request_t){.profile = &profile,
                                                            .topology = topology,
                                                            .placement = {.ranks = ranks, .ranks_per_host = per_host}},
                                         NULL);
    if (!world)
        return;
    world->setup.computes = true;
    world->setup.source = connect(context, &world->setup);
    job_t *job = job_new(&world->setup);
    rma_install(job);
    events_schedule(job->events, 500 * SIMTIME_US, give_up, job);

    static char *command[] = {"fuzz", NULL};
    report_request_t request = {.command = command, .profile = "ideal", .replayed = !job_has_data(job)};
    report_t *report = report_new(&request, job, NULL);
    if (job_run(job, NULL))
        report_finish(report, NULL);
    report_free(report);
    job_free(job);
}
