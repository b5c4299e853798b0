librmasim_a_SOURCES += src/engine/actor.c src/engine/actor.h src/engine/collective.c src/engine/collective.h \
	src/engine/communicator.c src/engine/communicator.h src/engine/cores.c src/engine/cores.h src/engine/instance.c \
	src/engine/instance.h src/engine/job.c src/engine/job.h src/engine/local.c src/engine/local.h \
	src/engine/matching.c src/engine/matching.h src/engine/message.c src/engine/message.h src/engine/observer.h \
	src/engine/poll_costs.h src/engine/polling.c src/engine/polling.h src/engine/region.h src/engine/request.c \
	src/engine/request.h src/engine/schedule.c src/engine/schedule.h src/engine/source.h src/engine/two_sided.c \
	src/engine/two_sided.h src/engine/validate.c src/engine/validate.h src/engine/waits.h src/engine/world.c \
	src/engine/world.h
librmasim_a_SOURCES += src/engine/host_costs.c src/engine/host_costs.h src/engine/backlog.c src/engine/backlog.h \
	src/engine/match_queue.c src/engine/match_queue.h

# The algorithms of collectives.
librmasim_a_SOURCES += src/engine/host_map.c src/engine/host_map.h src/engine/phase.h src/engine/phase_exchanges.c \
	src/engine/phase_trees.c

system_tests += tests/system/collectives.sh tests/system/scale.sh
unit_tests += tests/unit/shortcuts
tests_unit_shortcuts_LDADD = $(UNIT_LIBS)

librmasim_a_SOURCES += src/engine/loan.c src/engine/loan.h
system_tests += tests/system/loans.sh
librmasim_a_SOURCES += src/engine/threads.c src/engine/threads.h
system_tests += tests/system/threads.sh

librmasim_a_SOURCES += src/engine/files.c src/engine/files.h
librmasim_a_SOURCES += src/engine/chain.c src/engine/chain.h
