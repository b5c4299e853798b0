/* The unknowns are logarithms of costs. The residuals are the logarithms of predicted over measured, with large ones
 * counting only linearly, and then each unknown's distance from its default. Those last decide only what the tables do
 * not. Size thresholds have no gradient, so they are searched, with the costs fitted anew for each. */
#include "calibrate/calibration.h"

#include <gsl/gsl_blas.h>
#include <gsl/gsl_multifit_nlinear.h>
#include <math.h>

#define NOISE 0.03      /* of a measurement, relative */
#define KNEE 0.02       /* errors past this count linearly */
#define STEP 0.02       /* of a finite difference: well above the clock's resolution */
#define REACH 12.0      /* how far an unknown may go from its default */
#define NEGLIGIBLE 0.3  /* a gain in misfit for which no default is given up */
#define CONVINCING 4.0  /* a gain for which a threshold is moved */
#define FIRM_SPREAD 0.2 /* an unknown's standard error, below which the tables have settled it */

enum { FULL_ITERATIONS = 25, TRIAL_ITERATIONS = 4 };

/* `typical` stands in for a default of 0. `spread` is how far machines differ, as a logarithm. */
static const struct {
    const char *name;
    double typical, spread;
} costs[] = {
    {"net.latency-scale", 1, 3},
    {"net.bandwidth-scale", 1, 3},
    {"message.send", 100e-9, 0.7},
    {"message.receive", 100e-9, 0.5},
    {"message.copy-bandwidth", 20e9, 1},
    {"message.rendezvous-cost", 100e-9, 2},
    {"nic.message-rate", 1e9, 2},
    {"nic.atomic-rate", 100e6, 0.5},
    {"nic.answer-latency", 100e-9, 1},
    {"nic.ack-latency", 100e-9, 1},
    {"nic.dma-latency", 200e-9, 3},
    {"nic.rdma-latency", 100e-9, 2},
    {"nic.staging-bandwidth", 20e9, 2},
    {"nic.write-bandwidth", 12e9, 2},
    {"rma.issue", 30e-9, 0.7},
    {"rma.serve", 30e-9, 1},
    {"datatype.reduce", 0.5e-9, 1.5},
    {"datatype.cached-reduce", 0.3e-9, 1},
    {"accumulate.cost", 50e-9, 1},
    {"lock.cost", 50e-9, 0.7},
    {"lock.serve", 100e-9, 1.5},
    {"flush.cost", 30e-9, 0.7},
    {"fence.cost", 50e-9, 1.5},
    {"pscw.start-cost", 50e-9, 1.5},
    {"collective.round", 50e-9, 3},
    {"window.create-cost", 50e-9, 2},
    {"window.dynamic-cost", 50e-9, 2},
    {"message.send-tail", 1e-6, 1},
    {"message.read", 1e-6, 1},
    {"rma.signal", 1e-6, 1},
    {"message.stream-bandwidth", 10e9, 2},
};

/* Candidates double from `least` to `most`. Tables have sizes that are powers of two, and an eager limit lies just
 * below one, as it includes a header. */
static const struct {
    const char *name;
    int64_t least, most, offset;
} thresholds[] = {
    {"nic.inline-limit", 16, 1024, 0},
    {"message.eager-limit", 2048, 1 << 20, -1},
    {"nic.staging-size", 1024, 65536, 0},
    {"datatype.cached-size", 1024, 1 << 18, 0},
};

enum { COST_COUNT = G_N_ELEMENTS(costs) };

typedef struct {
    const profile_key_t *key;
    double centre, spread;
} unknown_t;

typedef struct {
    const osu_bench_t *bench;
    const GPtrArray *tables;
    size_t row_count, unknown_count;
    unknown_t unknowns[COST_COUNT];
    profile_t trial;
    bool *unaffected; /* by unknown and table, as first seen in this minimization */
    GError *error;
} problem_t;

typedef struct {
    profile_t profile;
    double misfit;
    double spreads[COST_COUNT]; /* standard errors of the unknowns */
} solution_t;

static double soften(double error)
{
    return copysign(KNEE * sqrt(2 * (hypot(1, error / KNEE) - 1)), error) / NOISE;
}

static void table_residuals(problem_t *problem, const profile_t *profile, const osu_table_t *table, double *residuals)
{
    for (guint i = 0; i < table->rows->len; i++) {
        const osu_row_t *row = osu_row(table, i);
        double value = row->value;
        if (!problem->error)
            osu_predict(problem->bench, profile, &table->experiment, row->bytes, &value, &problem->error);
        residuals[i] = soften(log(value / row->value));
    }
}

static void data_residuals(problem_t *problem, const profile_t *profile, double *residuals)
{
    for (guint i = 0; i < problem->tables->len; i++) {
        const osu_table_t *table = problem->tables->pdata[i];
        table_residuals(problem, profile, table, residuals);
        residuals += table->rows->len;
    }
}

static double data_misfit(problem_t *problem, const profile_t *profile)
{
    g_autofree double *residuals = g_new(double, problem->row_count);
    data_residuals(problem, profile, residuals);
    return cblas_ddot((int)problem->row_count, residuals, 1, residuals, 1);
}

static void set_unknown(profile_t *profile, const unknown_t *unknown, double logarithm)
{
    profile_set_number(profile, unknown->key, exp(CLAMP(logarithm, unknown->centre - REACH, unknown->centre + REACH)));
}

static void set_unknowns(problem_t *problem, const gsl_vector *x)
{
    for (size_t j = 0; j < problem->unknown_count; j++)
        set_unknown(&problem->trial, &problem->unknowns[j], gsl_vector_get(x, j));
}

static int all_residuals(const gsl_vector *x, void *argument, gsl_vector *residuals)
{
    problem_t *problem = argument;
    set_unknowns(problem, x);
    data_residuals(problem, &problem->trial, residuals->data);
    for (size_t j = 0; j < problem->unknown_count; j++) {
        const unknown_t *unknown = &problem->unknowns[j];
        gsl_vector_set(residuals, problem->row_count + j, (gsl_vector_get(x, j) - unknown->centre) / unknown->spread);
    }
    return GSL_SUCCESS;
}

/* Most costs have no bearing on most tables, and leaving those out saves most of the time. */
static int jacobian(const gsl_vector *x, void *argument, gsl_matrix *slopes)
{
    problem_t *problem = argument;
    g_autofree double *here = g_new(double, problem->row_count);
    set_unknowns(problem, x);
    data_residuals(problem, &problem->trial, here);
    gsl_matrix_set_zero(slopes);
    for (size_t j = 0; j < problem->unknown_count; j++) {
        profile_t moved = problem->trial;
        set_unknown(&moved, &problem->unknowns[j], gsl_vector_get(x, j) + STEP);
        gsl_matrix_set(slopes, problem->row_count + j, j, 1 / problem->unknowns[j].spread);
        for (size_t i = 0, first = 0; i < problem->tables->len; i++) {
            const osu_table_t *table = problem->tables->pdata[i];
            bool *unaffected = &problem->unaffected[j * problem->tables->len + i];
            double there[OSU_MAX_SIZES];
            if (!*unaffected) {
                table_residuals(problem, &moved, table, there);
                *unaffected = true;
                for (size_t row = 0; row < table->rows->len; row++) {
                    gsl_matrix_set(slopes, first + row, j, (there[row] - here[first + row]) / STEP);
                    *unaffected &= there[row] == here[first + row];
                }
            }
            first += table->rows->len;
        }
    }
    return GSL_SUCCESS;
}

static void estimate_spreads(const gsl_matrix *slopes, solution_t *solution)
{
    gsl_matrix *covariance = gsl_matrix_alloc(slopes->size2, slopes->size2);
    gsl_multifit_nlinear_covar(slopes, 0, covariance);
    for (size_t j = 0; j < slopes->size2; j++)
        solution->spreads[j] = sqrt(gsl_matrix_get(covariance, j, j));
    gsl_matrix_free(covariance);
}

static void minimize(problem_t *problem, solution_t *solution, int iterations)
{
    size_t count = problem->unknown_count;
    gsl_multifit_nlinear_fdf function = {
        .f = all_residuals, .df = jacobian, .n = problem->row_count + count, .p = count, .params = problem};
    gsl_multifit_nlinear_parameters settings = gsl_multifit_nlinear_default_parameters();
    settings.scale = gsl_multifit_nlinear_scale_levenberg;
    gsl_multifit_nlinear_workspace *work =
        gsl_multifit_nlinear_alloc(gsl_multifit_nlinear_trust, &settings, function.n, count);
    double start[COST_COUNT];
    for (size_t j = 0; j < count; j++)
        start[j] = log(MAX(profile_get_number(&solution->profile, problem->unknowns[j].key), 1e-12));
    gsl_vector_view view = gsl_vector_view_array(start, count);
    problem->trial = solution->profile;
    problem->unaffected = g_new0(bool, count * problem->tables->len);

    gsl_multifit_nlinear_init(&view.vector, &function, work);
    gsl_blas_ddot(work->f, work->f, &solution->misfit);
    for (double before = INFINITY; iterations-- > 0 && before - solution->misfit > NEGLIGIBLE / 10;) {
        before = solution->misfit;
        gsl_multifit_nlinear_iterate(work);
        gsl_blas_ddot(work->f, work->f, &solution->misfit);
    }
    set_unknowns(problem, work->x);
    solution->profile = problem->trial;
    estimate_spreads(gsl_multifit_nlinear_jac(work), solution);
    gsl_multifit_nlinear_free(work);
    g_free(problem->unaffected);
}

static bool try_threshold(problem_t *problem, solution_t *solution, const profile_key_t *key, double value)
{
    solution_t trial = *solution;
    profile_set_number(&trial.profile, key, value);
    minimize(problem, &trial, TRIAL_ITERATIONS);
    if (trial.misfit > solution->misfit - CONVINCING)
        return false;
    *solution = trial;
    return true;
}

/* Tries the candidate that is best as the costs stand, and those next to the threshold. */
static bool move_threshold(problem_t *problem, solution_t *solution, size_t index)
{
    const profile_key_t *key = profile_find_key(thresholds[index].name, NULL);
    double current = profile_get_number(&solution->profile, key), misfit = data_misfit(problem, &solution->profile);
    double best = 0, below = 0, above = 0, least_misfit = INFINITY;
    for (int64_t size = thresholds[index].least; size <= thresholds[index].most; size *= 2) {
        profile_t trial = solution->profile;
        double value = (double)(size + thresholds[index].offset);
        profile_set_number(&trial, key, value);
        double other = data_misfit(problem, &trial);
        if (other == misfit)
            continue;
        best = other < least_misfit ? value : best;
        least_misfit = MIN(least_misfit, other);
        below = value < current ? value : below;
        above = value > current && above == 0 ? value : above;
    }
    return (best > 0 && try_threshold(problem, solution, key, best)) ||
           (below > 0 && below != best && try_threshold(problem, solution, key, below)) ||
           (above > 0 && above != best && try_threshold(problem, solution, key, above));
}

/* What the tables show at a glance. */
typedef struct {
    double latency, bandwidth, message_rate; /* or 0 */
    bool has_both_ways;
    unsigned flavors; /* a bit for each */
} survey_t;

static void survey_row(survey_t *survey, const osu_experiment_t *experiment, const osu_row_t *row)
{
    const int64_t large = 1 << 16;
    const osu_benchmark_t *benchmark = experiment->benchmark;
    double bandwidth = row->value * (benchmark->pattern == OSU_BOTH_WAYS ? 0.5e6 : 1e6);
    if (benchmark->pattern == OSU_LATENCY) {
        double latency = row->value * 1e-6 / (benchmark->kind == COMMAND_SEND ? 1.5 : 4);
        survey->latency = survey->latency > 0 ? MIN(survey->latency, latency) : latency;
        bandwidth = (double)row->bytes * 1e6 / row->value;
    }
    if (row->bytes >= large)
        survey->bandwidth = MAX(survey->bandwidth, bandwidth);
    survey->has_both_ways |= benchmark->pattern == OSU_BOTH_WAYS;
    if (experiment->pairs > 1)
        survey->message_rate = MAX(survey->message_rate, bandwidth / (double)row->bytes);
    if (command_is_operation(benchmark->kind))
        survey->flavors |= 1U << experiment->flavor;
}

/* Where the search for a cost begins, or 0 to leave it alone. A limit must begin where it bites, or it has no slope. */
static double centre_of(size_t index, const profile_t *base, const survey_t *survey)
{
    const char *name = costs[index].name;
    double value = profile_get_number(base, profile_find_key(name, NULL));
    value = value > 0 ? value : costs[index].typical;
    if (g_str_equal(name, "net.latency-scale") && survey->latency > 0)
        return survey->latency / CALIBRATION_UNIT_LATENCY;
    if (g_str_equal(name, "net.bandwidth-scale") && survey->bandwidth > 0)
        return survey->bandwidth / CALIBRATION_UNIT_BANDWIDTH;
    if (g_str_equal(name, "nic.write-bandwidth"))
        return 0.9 * survey->bandwidth;
    if (g_str_equal(name, "nic.message-rate"))
        return survey->message_rate;
    /* These belong to sockets. Only traffic in both directions tells a CPU's limit from a link's. */
    bool has_sockets = base->message_rendezvous == RENDEZVOUS_SOFTWARE;
    if (g_str_equal(name, "message.send-tail") || g_str_equal(name, "message.read") || g_str_equal(name, "rma.signal"))
        return has_sockets ? value : 0;
    if (g_str_equal(name, "message.stream-bandwidth"))
        return has_sockets && survey->has_both_ways ? survey->bandwidth : 0;
    /* These are costs beyond that of another flavour. */
    if (g_str_equal(name, "window.create-cost"))
        return survey->flavors & (1U << WINDOW_ALLOCATE) ? value : 0;
    if (g_str_equal(name, "window.dynamic-cost"))
        return survey->flavors & ~(1U << WINDOW_DYNAMIC) ? value : 0;
    return value;
}

static void pose(problem_t *problem, profile_t *profile)
{
    survey_t survey = {0};
    for (guint i = 0; i < problem->tables->len; i++) {
        const osu_table_t *table = problem->tables->pdata[i];
        problem->row_count += table->rows->len;
        for (guint row = 0; row < table->rows->len; row++)
            survey_row(&survey, &table->experiment, osu_row(table, row));
    }
    for (size_t i = 0; i < COST_COUNT; i++) {
        double centre = centre_of(i, profile, &survey);
        if (centre == 0)
            continue;
        unknown_t *unknown = &problem->unknowns[problem->unknown_count++];
        *unknown = (unknown_t){profile_find_key(costs[i].name, NULL), log(centre), costs[i].spread};
        profile_set_number(profile, unknown->key, centre);
    }
}

/* Gives each cost its default back unless the tables mind. True if there was such a cost, which is no unknown now. */
static bool drop_needless(problem_t *problem, solution_t *solution, const profile_t *base)
{
    size_t count = problem->unknown_count, kept = 0;
    for (size_t j = 0; j < count; j++) {
        const profile_key_t *key = problem->unknowns[j].key;
        profile_t trial = solution->profile;
        profile_set_number(&trial, key, profile_get_number(base, key));
        if (solution->spreads[j] >= FIRM_SPREAD &&
            data_misfit(problem, &trial) < data_misfit(problem, &solution->profile) + NEGLIGIBLE)
            solution->profile = trial;
        else
            problem->unknowns[kept++] = problem->unknowns[j];
    }
    problem->unknown_count = kept;
    return kept < count;
}

/* Rounds a cost as its file will. */
static firmness_t settle(solution_t *solution, const profile_key_t *key, double spread)
{
    g_autofree char *rounded = profile_format(&solution->profile, key);
    profile_set(&solution->profile, key->name, rounded, NULL);
    return spread < FIRM_SPREAD ? FIT_FIRM : FIT_LOOSE;
}

static GArray *settle_all(problem_t *problem, solution_t *solution, const profile_t *base)
{
    GArray *keys = g_array_new(FALSE, FALSE, sizeof(fitted_key_t));
    for (size_t i = 0, next = 0; i < COST_COUNT; i++) {
        fitted_key_t fitted = {profile_find_key(costs[i].name, NULL), FIT_DEFAULT};
        if (next < problem->unknown_count && problem->unknowns[next].key == fitted.key)
            fitted.firmness = settle(solution, fitted.key, solution->spreads[next++]);
        g_array_append_val(keys, fitted);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(thresholds); i++) {
        const profile_key_t *key = profile_find_key(thresholds[i].name, NULL);
        bool moved = profile_get_number(&solution->profile, key) != profile_get_number(base, key);
        g_array_append_vals(keys, &(fitted_key_t){key, moved ? FIT_FIRM : FIT_DEFAULT}, 1);
    }
    return keys;
}

bool calibration_fit(const osu_bench_t *bench, const profile_t *base, const GPtrArray *tables,
                     calibration_t *calibration_p, GError **error)
{
    problem_t problem = {.bench = bench, .tables = tables};
    solution_t solution = {.profile = *base};
    pose(&problem, &solution.profile);
    minimize(&problem, &solution, FULL_ITERATIONS);
    for (size_t i = 0; i < G_N_ELEMENTS(thresholds); i++)
        while (move_threshold(&problem, &solution, i))
            minimize(&problem, &solution, TRIAL_ITERATIONS);
    minimize(&problem, &solution, FULL_ITERATIONS);
    /* Before any cost is dropped, so that fits of different protocols compare. */
    double misfit = solution.misfit;
    /* The other costs had made up for those that go. */
    while (drop_needless(&problem, &solution, base) && problem.unknown_count > 0)
        minimize(&problem, &solution, FULL_ITERATIONS);
    GArray *keys = settle_all(&problem, &solution, base);
    *calibration_p = (calibration_t){solution.profile, keys, misfit};
    if (problem.error)
        g_propagate_prefixed_error(error, problem.error, "the model cannot follow these tables: ");
    return !problem.error;
}

void calibration_clear(calibration_t *calibration)
{
    g_clear_pointer(&calibration->keys, g_array_unref);
}
