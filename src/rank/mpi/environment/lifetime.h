/* Sessions keep the rank running, as MPI_Init does. */
#ifndef RMASIM_RANK_MPI_ENVIRONMENT_LIFETIME_H
#define RMASIM_RANK_MPI_ENVIRONMENT_LIFETIME_H

int lifetime_add_session(int thread_level);
void lifetime_drop_session(void);

#endif
