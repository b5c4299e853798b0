/* The main() of every unit test. */
#ifndef RMASIM_TESTS_UNIT_H
#define RMASIM_TESTS_UNIT_H

#include <check.h>
#include <stdlib.h>

/* Runs the cases, each in a process of its own, and reports them in TAP. The test suite is not a stopwatch, so the
 * time limit only catches a hang. */
static inline int unit_run(const char *name, TCase *cases)
{
    Suite *suite = suite_create(name);
    tcase_set_timeout(cases, 300);
    suite_add_tcase(suite, cases);
    SRunner *runner = srunner_create(suite);
    srunner_set_tap(runner, "-");
    srunner_run_all(runner, CK_SILENT);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

#endif
