# MPI's semantics. Each folder includes only those that come before it here.
rank_sources += src/rank/mpi/core/abi.c
rank_sources += src/rank/mpi/core/abi.h src/rank/mpi/core/api.h src/rank/mpi/core/attribute.c \
	src/rank/mpi/core/attribute.h src/rank/mpi/core/binding.c src/rank/mpi/core/binding.h \
	src/rank/mpi/core/errhandler.c src/rank/mpi/core/errhandler.h src/rank/mpi/core/error.c src/rank/mpi/core/error.h \
	src/rank/mpi/core/handle.c src/rank/mpi/core/handle.h src/rank/mpi/core/info.c src/rank/mpi/core/info.h \
	src/rank/mpi/core/library.c src/rank/mpi/core/library.h src/rank/mpi/core/numbers.h src/rank/mpi/core/object.c \
	src/rank/mpi/core/object.h src/rank/mpi/core/status.h
rank_sources += src/rank/mpi/datatype/builder.c src/rank/mpi/datatype/builder.h src/rank/mpi/datatype/contents.c \
	src/rank/mpi/datatype/contents.h src/rank/mpi/datatype/datatype.c src/rank/mpi/datatype/datatype.h \
	src/rank/mpi/datatype/datatype_array.c src/rank/mpi/datatype/datatype_create.c \
	src/rank/mpi/datatype/datatype_named.c src/rank/mpi/datatype/items.c src/rank/mpi/datatype/items.h \
	src/rank/mpi/datatype/op.c src/rank/mpi/datatype/op.h src/rank/mpi/datatype/pack.c \
	src/rank/mpi/datatype/typemap.c src/rank/mpi/datatype/typemap.h
rank_sources += src/rank/mpi/comm/comm.c src/rank/mpi/comm/comm.h src/rank/mpi/comm/group.c \
	src/rank/mpi/comm/group.h src/rank/mpi/comm/group_calls.c src/rank/mpi/comm/topology.c \
	src/rank/mpi/comm/topology.h
rank_sources += src/rank/mpi/p2p/grequest.c src/rank/mpi/p2p/grequest.h src/rank/mpi/p2p/probe.c \
	src/rank/mpi/p2p/request.c src/rank/mpi/p2p/request.h src/rank/mpi/p2p/send_buffer.c \
	src/rank/mpi/p2p/send_buffer.h src/rank/mpi/p2p/send_receive.c src/rank/mpi/p2p/transfer.c \
	src/rank/mpi/p2p/transfer.h src/rank/mpi/p2p/wait.c
rank_sources += src/rank/mpi/coll/collective.c src/rank/mpi/coll/collective.h src/rank/mpi/coll/collective_move.c \
	src/rank/mpi/coll/collective_neighbor.c src/rank/mpi/coll/collective_reduce.c src/rank/mpi/coll/type_counts.c \
	src/rank/mpi/coll/type_counts.h
rank_sources += src/rank/mpi/construct/comm_create.c src/rank/mpi/construct/construct.h \
	src/rank/mpi/construct/intercomm.c
rank_sources += src/rank/mpi/topo/cart.c src/rank/mpi/topo/graph.c
rank_sources += src/rank/mpi/rma/alloc_mem.c src/rank/mpi/rma/epoch.c src/rank/mpi/rma/epoch.h \
	src/rank/mpi/rma/epoch_active.c src/rank/mpi/rma/epoch_passive.c src/rank/mpi/rma/one_sided.c \
	src/rank/mpi/rma/staged.c src/rank/mpi/rma/staged.h \
	src/rank/mpi/rma/window.c src/rank/mpi/rma/window.h src/rank/mpi/rma/window_attach.c \
	src/rank/mpi/rma/window_hints.c
rank_sources += src/rank/mpi/environment/environment.c src/rank/mpi/environment/fibers.c
rank_sources += src/rank/mpi/core/misuse.c src/rank/mpi/core/misuse.h
system_tests += tests/system/lenient.sh
rank_sources += src/rank/mpi/datatype/external32.h src/rank/mpi/io/access.c src/rank/mpi/io/external.c \
	src/rank/mpi/io/external.h src/rank/mpi/io/file.c src/rank/mpi/io/file.h src/rank/mpi/io/pointers.c \
	src/rank/mpi/io/representations.c src/rank/mpi/io/view.c src/rank/mpi/io/view.h
rank_sources += src/rank/mpi/environment/imports.c src/rank/mpi/environment/imports.h src/rank/mpi/environment/machine.c
rank_sources += src/rank/mpi/p2p/partitioned.c
rank_sources += src/rank/mpi/environment/lifetime.c src/rank/mpi/environment/lifetime.h src/rank/mpi/environment/session.c
system_tests += tests/system/sessions.sh
rank_sources += src/rank/mpi/datatype/noted.c src/rank/mpi/datatype/noted.h src/rank/mpi/rma/pending.c \
	src/rank/mpi/rma/pending.h
