/* What happens when an allocation fails that has no way to report it. */
#ifndef RMASIM_BASE_EXHAUSTION_H
#define RMASIM_BASE_EXHAUSTION_H

/* Says that memory has run out, and ends the process with STATUS_REFUSED. It allocates nothing. */
_Noreturn void exhaustion_exit(void);

/* Makes GLib's own allocations end so, where they would trap or abort. */
void exhaustion_install(void);

#endif
