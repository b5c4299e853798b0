#ifndef RMASIM_RANK_MPI_ENVIRONMENT_IMPORTS_H
#define RMASIM_RANK_MPI_ENVIRONMENT_IMPORTS_H

/* For one rank's MPI_Init. It prints one note if the program, or a library that it has loaded, imports calls that have
 * no implementation. It gives the result a caveat if rmasim has chosen the profile of another MPI library. */
void imports_check(void);

#endif
