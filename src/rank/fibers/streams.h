/* Gives a rank standard streams of its own, on the descriptors that all share, and keeps track of those that it opens.
 */
#ifndef RMASIM_RANK_FIBERS_STREAMS_H
#define RMASIM_RANK_FIBERS_STREAMS_H

void streams_open(void);

/* As exit does. */
void streams_close(void);

#endif
