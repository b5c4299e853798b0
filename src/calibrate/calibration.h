/* Fits a profile's costs, and the links of a one-switch platform, to OSU's tables. docs/calibration.md has the method.
 *
 * The links are those of the built-in cluster, times the profile's net.latency-scale and net.bandwidth-scale. */
#ifndef RMASIM_CALIBRATE_CALIBRATION_H
#define RMASIM_CALIBRATE_CALIBRATION_H

#include "calibrate/osu_model.h"

#define CALIBRATION_UNIT_LATENCY 1e-6 /* one way */
#define CALIBRATION_UNIT_BANDWIDTH 12.5e9

typedef enum { FIT_DEFAULT, FIT_LOOSE, FIT_FIRM } firmness_t;

typedef struct {
    const profile_key_t *key;
    firmness_t firmness;
} fitted_key_t;

typedef struct {
    profile_t profile;
    GArray *keys;  /* of fitted_key_t: all that a calibration may change */
    double misfit; /* what the fit has minimized */
} calibration_t;

/* `tables` is not empty. Clear the result whatever is returned. */
bool calibration_fit(const osu_bench_t *bench, const profile_t *base, const GPtrArray *tables,
                     calibration_t *calibration_p, GError **error);
void calibration_clear(calibration_t *calibration);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(calibration_t, calibration_clear)

/* calibration_text.c: measured against predicted, with `role` after each table's name. */
bool calibration_compare(GString *text, const osu_bench_t *bench, const calibration_t *calibration,
                         const GPtrArray *tables, const char *role, GError **error);
void calibration_list_keys(GString *text, const calibration_t *calibration);

void calibration_write_platform(GString *text, const calibration_t *calibration, int hosts, int cores);
/* It inherits from `parent`, which ships and has the values `inherited`. */
void calibration_write_profile(GString *text, const calibration_t *calibration, const char *parent,
                               const profile_t *inherited, const GPtrArray *tables);

#endif
