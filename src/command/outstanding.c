#include "command/outstanding.h"

#include "command/command.h"

bool outstanding_add(outstanding_t *outstanding, int target, unsigned owed)
{
    for (int kind = 0; kind < OWES_KINDS; kind++)
        if (owed >> kind & 1 && !peer_set_add(&outstanding->owing[kind], target))
            return false;
    return true;
}

unsigned outstanding_settle(outstanding_t *outstanding, int target, bool only_locally)
{
    unsigned settled = only_locally ? OWES_BUFFERS | OWES_RESULT : ~0U, owed = 0;
    for (int kind = 0; kind < OWES_KINDS; kind++) {
        peer_set_t *set = &outstanding->owing[kind];
        if (settled >> kind & 1 && (target == ANY_PEER ? peer_set_clear(set) : peer_set_remove(set, target)))
            owed |= 1U << kind;
    }
    return owed;
}

void outstanding_destroy(outstanding_t *outstanding)
{
    for (int kind = 0; kind < OWES_KINDS; kind++)
        peer_set_destroy(&outstanding->owing[kind]);
}
