/* Runs a small job on the built-in star, where a message takes L = 1 us, and 125000 bytes take M = 10 us more.
 *
 * A script is lines of a trace with ';' between them, without init and finalize. "*" in place of a rank is every rank.
 * Unlike a trace it moves data: a line's at=LABEL:WORD,WORD... gives it a name and an operand of 64-bit words, which
 * repeat to fill it. Either part may be empty. Created and dynamic windows lie in a rank's first WINDOW_WORDS words. */
#ifndef RMASIM_TESTS_SCRIPTED_H
#define RMASIM_TESTS_SCRIPTED_H

#include "engine/observer.h"

#include <check.h>

enum { MOST_RANKS = 8, WINDOW_WORDS = 16384 };

/* What became of a line. */
typedef struct {
    char label[32];
    int request;
    simtime_t began, ended;
    simtime_t completed; /* its request, if it has one */
    reply_t reply;
    completion_t status; /* from the reply, or from its request */
    const int64_t *result;
    int64_t windows[MOST_RANKS]; /* the first word of each rank, when it ended */
} outcome_t;

/* `settings` has KEY=VALUE of the profile, or ppn=N, with blanks between them. The job must succeed. */
void run_script(const char *settings, int ranks, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* The job must fail. Returns its error and then "; rank N: FINDING" for each finding, until the next run. If there is
 * a `spoil`, it changes the command that has the label "spoilt". */
const char *fail_script(int ranks, const char *script, void (*spoil)(command_t *command));

/* Of the last run. */
const outcome_t *outcome(int rank, const char *label);
const int64_t *window_of(int rank);

/* The text of a trace with the script's lines, for g_free. */
char *trace_of_script(int ranks, const char *script);

/* A few words take no time that matters. */
#define assert_us(time, expected) ck_assert_double_eq_tol((double)(time) / SIMTIME_US, expected, 0.01)

#define assert_words(words, ...) \
    do { \
        const int64_t expected[] = {__VA_ARGS__}; \
        for (size_t word = 0; word < G_N_ELEMENTS(expected); word++) \
            ck_assert_int_eq((words)[word], expected[word]); \
    } while (0)

#endif
