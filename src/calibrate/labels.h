/* What launchers and logs put before each line: a rank, a host's name, a time stamp. */
#ifndef RMASIM_CALIBRATE_LABELS_H
#define RMASIM_CALIBRATE_LABELS_H

/* Turns each run of blanks into one, and drops those at the ends. */
void labels_squeeze_blanks(char *line);

/* The line after its label. `example` is the label of another line, such as what stood before a heading's `#`, or "".
 * Labels of one log differ only in their numbers and words. The launchers' own are known without an example. */
char *labels_skip(char *line, const char *example);

#endif
