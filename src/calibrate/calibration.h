/* Fits a profile's costs, and a platform's links and hosts, to benchmarks' tables. docs/calibration.md has the method.
 */
#ifndef RMASIM_CALIBRATE_CALIBRATION_H
#define RMASIM_CALIBRATE_CALIBRATION_H

#include "base/units.h"
#include "calibrate/unknowns.h"

typedef enum { FIT_DEFAULT, FIT_LOOSE, FIT_FIRM } firmness_t;

typedef struct {
    machine_t machine;
    GArray *unknowns;                  /* of unknown_t */
    firmness_t firmness[UNKNOWNS_MAX]; /* of each */
    double misfit;                     /* what the fit has minimized */
} calibration_t;

/* `tables` is not empty. Clear the result whatever is returned. */
bool calibration_fit(const bench_t *bench, const profile_t *base, const GPtrArray *tables, calibration_t *calibration_p,
                     GError **error);
void calibration_clear(calibration_t *calibration);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(calibration_t, calibration_clear)

/* calibration_text.c: measured against predicted, with `role` after each table's name. */
bool calibration_compare(GString *text, const bench_t *bench, const calibration_t *calibration, const GPtrArray *tables,
                         const char *role, GError **error);
void calibration_list_keys(GString *text, const bench_t *bench, const calibration_t *calibration,
                           const GPtrArray *tables);

/* A sentence for each fitted value that is not physical. */
GPtrArray *calibration_doubts(const bench_t *bench, const calibration_t *calibration);

/* One switch, with the bench's latency and bandwidth as they were fitted. */
void calibration_write_platform(GString *text, const bench_t *bench, const calibration_t *calibration,
                                const GPtrArray *tables, int hosts, int cores);
/* It inherits from `parent`, which ships and has the values `inherited`. */
void calibration_write_profile(GString *text, const calibration_t *calibration, const char *parent,
                               const profile_t *inherited, const GPtrArray *tables);

/* screening.c: drops the rows whose bench_work is past `most`, and notes that, and what else looks wrong. */
void calibration_screen(GPtrArray *tables, double most, GPtrArray *notes);

/* Whether a put inside a host takes as long as messages would. A fit cannot tell: it would make direct puts slow. */
bool calibration_rules_out_direct(const GPtrArray *tables);

/* Such as "19-fold". */
unit_text_t calibration_fold(double ratio);

/* Why no machine has that value, in words that follow "it is"; or NULL. A link's value is its own, and not the scale.
 */
const char *calibration_judge(const unknown_t *unknown, unit_kind_t unit, double value);

#endif
