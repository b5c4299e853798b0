librmasim_a_SOURCES += src/rma/control.c src/rma/control.h src/rma/direct.c src/rma/direct.h src/rma/fence.c \
	src/rma/flush.c src/rma/flush.h src/rma/guard.c src/rma/lock.c src/rma/lock.h src/rma/lock_all.c \
	src/rma/lock_protocol.h src/rma/memory.c src/rma/operation.c src/rma/operation.h src/rma/origin_accumulate.c \
	src/rma/path.c src/rma/peer.c src/rma/peer.h src/rma/pscw.c src/rma/pscw.h src/rma/rdma.c src/rma/rma.c \
	src/rma/rma.h src/rma/shared_memory.c src/rma/software.c src/rma/spinlock.c src/rma/spinlock.h src/rma/sync.c \
	src/rma/sync.h src/rma/unchanged.c src/rma/unchanged.h src/rma/window.c src/rma/window.h

librmasim_a_SOURCES += src/rma/watch.c src/rma/watch.h

# Creating and freeing windows.
librmasim_a_SOURCES += src/rma/window_life.c src/rma/window_setup.c src/rma/window_setup.h

# The lock protocols.
librmasim_a_SOURCES += src/rma/lock_atomic.c
librmasim_a_SOURCES += src/rma/lock_queue.c
librmasim_a_SOURCES += src/rma/lock_ticket.c

system_tests += tests/system/protocols.sh
system_tests += tests/system/machines.sh
