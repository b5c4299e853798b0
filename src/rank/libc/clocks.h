/* libc's clocks and sleeps follow simulated time. */
#ifndef RMASIM_RANK_LIBC_CLOCKS_H
#define RMASIM_RANK_LIBC_CLOCKS_H

/* For MPI_Init. A program that has loaded MPI late, as Python does, has seen real clocks; they go on from there. */
void clocks_open(void);

#endif
