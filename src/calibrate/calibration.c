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

typedef struct {
    const bench_t *bench;
    const GPtrArray *tables;
    size_t row_count, unknown_count;
    const unknown_t *unknowns[UNKNOWNS_MAX]; /* the costs that are searched */
    machine_t trial;
    bool *unaffected; /* by unknown and table, as first seen in this minimization */
    GError *error;
} problem_t;

typedef struct {
    machine_t machine;
    double misfit;
    double spreads[UNKNOWNS_MAX]; /* standard errors of the unknowns */
} solution_t;

static double soften(double error)
{
    return copysign(KNEE * sqrt(2 * (hypot(1, error / KNEE) - 1)), error) / NOISE;
}

static void table_residuals(problem_t *problem, const machine_t *machine, const table_t *table, double *residuals)
{
    for (guint i = 0; i < table->rows->len; i++) {
        const row_t *row = table_row(table, i);
        double value = row->value;
        if (!problem->error)
            bench_predict(problem->bench, machine, &table->experiment, row, &value, &problem->error);
        residuals[i] = soften(log(value / row->value));
    }
}

static void data_residuals(problem_t *problem, const machine_t *machine, double *residuals)
{
    for (guint i = 0; i < problem->tables->len; i++) {
        const table_t *table = problem->tables->pdata[i];
        table_residuals(problem, machine, table, residuals);
        residuals += table->rows->len;
    }
}

static double data_misfit(problem_t *problem, const machine_t *machine)
{
    g_autofree double *residuals = g_new(double, problem->row_count);
    data_residuals(problem, machine, residuals);
    return cblas_ddot((int)problem->row_count, residuals, 1, residuals, 1);
}

static void set_unknown(machine_t *machine, const unknown_t *unknown, double logarithm)
{
    unknown_set(unknown, machine, exp(CLAMP(logarithm, unknown->centre - REACH, unknown->centre + REACH)));
}

static void set_unknowns(problem_t *problem, const gsl_vector *x)
{
    for (size_t j = 0; j < problem->unknown_count; j++)
        set_unknown(&problem->trial, problem->unknowns[j], gsl_vector_get(x, j));
}

static int all_residuals(const gsl_vector *x, void *argument, gsl_vector *residuals)
{
    problem_t *problem = argument;
    set_unknowns(problem, x);
    data_residuals(problem, &problem->trial, residuals->data);
    for (size_t j = 0; j < problem->unknown_count; j++) {
        const unknown_t *unknown = problem->unknowns[j];
        gsl_vector_set(residuals, problem->row_count + j, (gsl_vector_get(x, j) - unknown->centre) / unknown->spread);
    }
    return GSL_SUCCESS;
}

/* Most costs have no bearing on most tables, and leaving those out saves most of the time. */
static int jacobian(const gsl_vector *x, void *argument, gsl_matrix *slopes)
{
    problem_t *problem = argument;
    g_autofree double *here = g_new0(double, problem->row_count);
    set_unknowns(problem, x);
    data_residuals(problem, &problem->trial, here);
    gsl_matrix_set_zero(slopes);
    for (size_t j = 0; j < problem->unknown_count; j++) {
        machine_t moved = problem->trial;
        set_unknown(&moved, problem->unknowns[j], gsl_vector_get(x, j) + STEP);
        gsl_matrix_set(slopes, problem->row_count + j, j, 1 / problem->unknowns[j]->spread);
        for (size_t i = 0, first = 0; i < problem->tables->len; i++) {
            const table_t *table = problem->tables->pdata[i];
            bool *unaffected = &problem->unaffected[j * problem->tables->len + i];
            double there[TABLES_MAX_SIZES];
            if (!*unaffected && problem->unknowns[j]->reach & unknowns_reach_of(&table->experiment)) {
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
    double start[UNKNOWNS_MAX];
    for (size_t j = 0; j < count; j++)
        start[j] = log(MAX(unknown_get(problem->unknowns[j], problem->bench, &solution->machine), 1e-12));
    gsl_vector_view view = gsl_vector_view_array(start, count);
    problem->trial = solution->machine;
    problem->unaffected = g_new0(bool, count * problem->tables->len);

    gsl_multifit_nlinear_init(&view.vector, &function, work);
    gsl_blas_ddot(work->f, work->f, &solution->misfit);
    for (double before = INFINITY; iterations-- > 0 && before - solution->misfit > NEGLIGIBLE / 10;) {
        before = solution->misfit;
        gsl_multifit_nlinear_iterate(work);
        gsl_blas_ddot(work->f, work->f, &solution->misfit);
    }
    set_unknowns(problem, work->x);
    solution->machine = problem->trial;
    estimate_spreads(gsl_multifit_nlinear_jac(work), solution);
    gsl_multifit_nlinear_free(work);
    g_free(problem->unaffected);
}

static bool try_threshold(problem_t *problem, solution_t *solution, const unknown_t *threshold, double value)
{
    solution_t trial = *solution;
    unknown_set(threshold, &trial.machine, value);
    minimize(problem, &trial, TRIAL_ITERATIONS);
    if (trial.misfit > solution->misfit - CONVINCING)
        return false;
    *solution = trial;
    return true;
}

/* Tries the candidate that is best as the costs stand, and those next to the threshold. */
static bool move_threshold(problem_t *problem, solution_t *solution, const unknown_t *threshold)
{
    double current = unknown_get(threshold, problem->bench, &solution->machine);
    double misfit = data_misfit(problem, &solution->machine);
    double best = 0, below = 0, above = 0, least_misfit = INFINITY;
    for (int64_t size = threshold->least; size <= threshold->most; size *= 2) {
        machine_t trial = solution->machine;
        double value = (double)(size + threshold->offset);
        unknown_set(threshold, &trial, value);
        double other = data_misfit(problem, &trial);
        if (other == misfit)
            continue;
        best = other < least_misfit ? value : best;
        least_misfit = MIN(least_misfit, other);
        below = value < current ? value : below;
        above = value > current && above == 0 ? value : above;
    }
    return (best > 0 && try_threshold(problem, solution, threshold, best)) ||
           (below > 0 && below != best && try_threshold(problem, solution, threshold, below)) ||
           (above > 0 && above != best && try_threshold(problem, solution, threshold, above));
}

static void use_tables(problem_t *problem, const GPtrArray *tables)
{
    problem->tables = tables;
    problem->row_count = 0;
    for (guint i = 0; i < tables->len; i++)
        problem->row_count += ((const table_t *)tables->pdata[i])->rows->len;
}

/* Thresholds take many fits, so they are searched on the tables of pairs, which are quick and show them best. Other
 * tables join in only where they alone reach the network or the inside of a host. */
static GPtrArray *tables_for_thresholds(const GPtrArray *tables)
{
    GPtrArray *chosen = g_ptr_array_new();
    reach_t reached = 0;
    for (guint i = 0; i < tables->len; i++) {
        const experiment_t *experiment = &((const table_t *)tables->pdata[i])->experiment;
        reached |= bench_simulates_a_pair(experiment) ? unknowns_reach_of(experiment) : 0;
    }
    for (guint i = 0; i < tables->len; i++) {
        const experiment_t *experiment = &((const table_t *)tables->pdata[i])->experiment;
        if (bench_simulates_a_pair(experiment) || (unknowns_reach_of(experiment) & ~reached))
            g_ptr_array_add(chosen, tables->pdata[i]);
    }
    return chosen;
}

/* Gives each cost its default back unless the tables mind. True if there was such a cost, which is no unknown now. */
static bool drop_needless(problem_t *problem, solution_t *solution, const machine_t *base)
{
    size_t count = problem->unknown_count, kept = 0;
    double misfit = data_misfit(problem, &solution->machine);
    for (size_t j = 0; j < count; j++) {
        machine_t trial = solution->machine;
        unknown_reset(problem->unknowns[j], &trial, base);
        double without = solution->spreads[j] >= FIRM_SPREAD ? data_misfit(problem, &trial) : INFINITY;
        if (without < misfit + NEGLIGIBLE) {
            solution->machine = trial;
            misfit = without;
        } else {
            problem->unknowns[kept++] = problem->unknowns[j];
        }
    }
    problem->unknown_count = kept;
    return kept < count;
}

static void settle(const problem_t *problem, const solution_t *solution, const machine_t *base,
                   calibration_t *calibration)
{
    const bench_t *bench = problem->bench;
    calibration->machine = solution->machine;
    for (guint i = 0, next = 0; i < calibration->unknowns->len; i++) {
        const unknown_t *unknown = &g_array_index(calibration->unknowns, unknown_t, i);
        if (next < problem->unknown_count && problem->unknowns[next] == unknown) {
            unknown_round(unknown, bench, &calibration->machine);
            calibration->firmness[i] = solution->spreads[next++] < FIRM_SPREAD ? FIT_FIRM : FIT_LOOSE;
        } else if (unknown_is_threshold(unknown) &&
                   unknown_get(unknown, bench, &solution->machine) != unknown_get(unknown, bench, base)) {
            calibration->firmness[i] = FIT_FIRM;
        }
    }
}

bool calibration_fit(const bench_t *bench, const profile_t *base, const GPtrArray *tables, calibration_t *calibration_p,
                     GError **error)
{
    const machine_t start = {*base, bench->hardware};
    GArray *unknowns = unknowns_list(bench, &start, tables);
    const unknown_t *first = (const unknown_t *)unknowns->data, *end = first + unknowns->len;
    problem_t problem = {.bench = bench};
    solution_t solution = {.machine = start};
    for (const unknown_t *unknown = first; unknown < end; unknown++) {
        if (unknown->is_searched && !unknown_is_threshold(unknown)) {
            problem.unknowns[problem.unknown_count++] = unknown;
            set_unknown(&solution.machine, unknown, unknown->centre);
        }
    }
    g_autoptr(GPtrArray) quick = tables_for_thresholds(tables);
    use_tables(&problem, quick);
    minimize(&problem, &solution, FULL_ITERATIONS);
    for (const unknown_t *unknown = first; unknown < end; unknown++)
        while (unknown_is_threshold(unknown) && move_threshold(&problem, &solution, unknown))
            minimize(&problem, &solution, TRIAL_ITERATIONS);
    use_tables(&problem, tables);
    minimize(&problem, &solution, FULL_ITERATIONS);
    /* Before any cost is dropped, so that fits of different protocols compare. */
    *calibration_p = (calibration_t){.unknowns = unknowns, .misfit = solution.misfit};
    /* The other costs had made up for those that go. */
    while (drop_needless(&problem, &solution, &start) && problem.unknown_count > 0)
        minimize(&problem, &solution, FULL_ITERATIONS);
    settle(&problem, &solution, &start, calibration_p);
    if (problem.error)
        g_propagate_prefixed_error(error, problem.error, "the model cannot follow these tables: ");
    return !problem.error;
}

void calibration_clear(calibration_t *calibration)
{
    g_clear_pointer(&calibration->unknowns, g_array_unref);
}
