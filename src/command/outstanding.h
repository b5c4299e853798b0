/* The targets at which a rank has started one-sided operations on a window that no call has completed yet. A flush that
 * finds nothing owed is a poll, and no command. */
#ifndef RMASIM_COMMAND_OUTSTANDING_H
#define RMASIM_COMMAND_OUTSTANDING_H

#include "command/peer_set.h"

/* What operations at a target may still owe. */
enum {
    OWES_BUFFERS = 1 << 0, /* local completion */
    OWES_RESULT = 1 << 1,  /* the same, with data to read */
    OWES_WRITE = 1 << 2,   /* remote completion */
    OWES_KINDS = 3
};

/* All 0 is empty. */
typedef struct {
    peer_set_t owing[OWES_KINDS];
} outstanding_t;

/* What an operation owes when it starts. */
static inline unsigned outstanding_owed_by(bool has_operand, bool has_result)
{
    return OWES_BUFFERS | (has_result ? OWES_RESULT : 0) | (has_operand ? OWES_WRITE : 0);
}

/* Fails if memory is short. */
__attribute__((warn_unused_result)) bool outstanding_add(outstanding_t *outstanding, int target, unsigned owed);

/* For a call that completes operations at that target, or at ANY_PEER: forgets and returns what they owed. */
unsigned outstanding_settle(outstanding_t *outstanding, int target, bool only_locally);

void outstanding_destroy(outstanding_t *outstanding);

#endif
