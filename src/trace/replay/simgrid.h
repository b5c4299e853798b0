/* SimGrid's time-independent format, as `smpirun -trace-ti` writes it. It leaves much unsaid:
 *
 *   simgrid.c           its lines, where ours spell them otherwise
 *   simgrid_requests.c  which requests a wait means, as requests have no names
 *   simgrid_waits.c     which requests a later wait needs, so that nothing else may end them
 *   simgrid_messages.c  which messages match, as MPI_Sendrecv has no tags and some calls have no line
 *
 * Functions leave the file and line of an error to their caller. */
#ifndef RMASIM_TRACE_REPLAY_SIMGRID_H
#define RMASIM_TRACE_REPLAY_SIMGRID_H

#include "trace/replay/reader.h"

/* In the spool, until simgrid_settle. SMPI writes one number for MPI_ANY_SOURCE and MPI_PROC_NULL. */
enum { NULL_PEER = -3, ANY_OR_NULL_PEER = -4, UNSTATED_TAG = -3 };

/* The key of a hash table, and the first member of what that holds. */
typedef struct {
    int32_t rank; /* whose request it is; 0 for a message */
    int32_t source, destination, tag;
} envelope_key_t;

/* It frees its entries by g_free. */
GHashTable *simgrid_table_new(void);

/* Adds an entry of that size, cleared but for its key, if there is none. */
void *simgrid_table_get(GHashTable *table, envelope_key_t key, size_t size);

/* "FILE:LINE", for g_free. */
char *simgrid_place(const trace_t *trace, int file, int64_t line);

/* Counts a line of the current file. */
void simgrid_note_sign(const reader_t *reader, simgrid_sign_t *sign, int64_t line);

/* simgrid.c */

/* Whether the line is in a form that only simgrid_parse_line reads. */
bool simgrid_owns_line(const reader_t *reader, const action_t *action);
bool simgrid_parse_line(reader_t *reader, GError **error);

/* Reads the arguments that action->simgrid describes. The flops are computed after the command. */
bool simgrid_parse_rest(reader_t *reader, const action_t *action, char **words, int count, entry_t *entry,
                        int64_t *flops_p, GError **error);

/* Whether the word is one of SMPI's constants in place of a message's peer, which it then sets. */
bool simgrid_parse_peer(const reader_t *reader, const char *word, command_t *command);

/* The first sees each entry, and the second comes after all lines. */
void simgrid_count_collective(reader_t *reader, const entry_t *entry);
void simgrid_warn_of_collectives(const reader_t *reader);

/* simgrid_requests.c */

/* Sees each line, after its rank, before any is parsed. */
void simgrid_survey(reader_t *reader, int rank, const char *line);

/* What to take from a peer of a sendRecv line to get its rank. */
int simgrid_sendrecv_offset(const reader_t *reader);

/* Gives a number to the request of a line without req=. */
bool simgrid_name_request(reader_t *reader, entry_t *entry, GError **error);

/* Adds the request to the reader's list, and frees its number. */
void simgrid_list_request(reader_t *reader, int64_t number);

/* These fill the reader's list. A test names its request in the entry instead. */
bool simgrid_read_wait_or_test(reader_t *reader, char **words, entry_t *entry, GError **error);
void simgrid_read_waitall(reader_t *reader, int64_t count);
void simgrid_list_unawaited(reader_t *reader);

/* For a rank's last line, and after all lines. */
void simgrid_end_rank(reader_t *reader);
void simgrid_warn_of_requests(const reader_t *reader);

/* simgrid_waits.c. `offset` is what was taken from a wait line's peers to get ranks. */

void simgrid_survey_start(reader_t *reader, envelope_key_t envelope);
void simgrid_survey_wait(reader_t *reader, int offset, envelope_key_t envelope);

/* The parse asks this of each start that the survey has seen, in the same order. */
bool simgrid_start_has_wait(const reader_t *reader, int offset, envelope_key_t envelope);

void simgrid_clear_survey(reader_t *reader);

/* simgrid_messages.c */

/* Counts the entry, if it is a send or a receive. */
void simgrid_count_message(reader_t *reader, const entry_t *entry);

/* After all lines. */
void simgrid_match_messages(const reader_t *reader);

/* Gives a message its peer and tag, or makes it a call that does nothing. It must see all of a rank's orders. */
void simgrid_settle(trace_t *trace, int rank, order_t *order);

void simgrid_free_messages(struct messages *messages);

#endif
