/* The choices that select a table of operations, each as ROW(constant, word, table). The first is the default.
 *
 * keys.def takes the constant and the word from a row. The folder that owns the table takes the constant and the
 * table's name, so a profile depends on no protocol. */
#ifndef RMASIM_PROFILE_PROTOCOLS_H
#define RMASIM_PROFILE_PROTOCOLS_H

/* lock.protocol: see rma/lock_protocol.h. */
#define LOCK_PROTOCOLS(ROW) \
    ROW(LOCK_QUEUE, "queue", lock_queue_ops) \
    ROW(LOCK_LAZY, "lazy", lock_lazy_ops) \
    ROW(LOCK_PIGGYBACK, "piggyback", lock_piggyback_ops) \
    ROW(LOCK_ATOMIC, "atomic", lock_atomic_ops) \
    ROW(LOCK_TICKET, "ticket", lock_ticket_ops) \
    /* end of the lock protocols */

/* net.model: see network/fabric.h. */
#define NETWORK_MODELS(ROW) \
    ROW(NETWORK_PACKET, "packet", packet_model_ops) \
    ROW(NETWORK_FLOW, "flow", flow_model_ops) \
    /* end of the network models */

#endif
