/* The engine trusts no command: a rank may have scribbled over its queue, and a trace may be written by hand. */
#ifndef RMASIM_ENGINE_VALIDATE_H
#define RMASIM_ENGINE_VALIDATE_H

#include "engine/actor.h"

/* No message, operation or window is larger. Times a rank count, it still fits 64 bits. */
#define MAX_COMMAND_BYTES (INT64_C(1) << 40)

/* Checks all of the rank's new command that does not depend on a window. Ends the run if it is wrong. */
bool validate_order(actor_t *actor);

#endif
