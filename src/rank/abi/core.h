/* All that a shim may call in the rank's library. Both are loaded into the program, where plain names would collide
 * with its own, so the library exports just this table. */
#ifndef RMASIM_RANK_ABI_CORE_H
#define RMASIM_RANK_ABI_CORE_H

#include "rank/mpi/coll/type_counts.h"
#include "rank/mpi/core/attribute.h"
#include "rank/mpi/core/binding.h"
#include "rank/mpi/core/errhandler.h"
#include "rank/mpi/core/info.h"
#include "rank/mpi/datatype/contents.h"
#include "rank/mpi/datatype/datatype.h"
#include "rank/mpi/datatype/op.h"
#include "rank/mpi/p2p/grequest.h"

#define EXPORT __attribute__((visibility("default")))

/* clang-format off */
#define CORE_FUNCTIONS(X) \
    X(runtime_enter) X(runtime_leave) X(runtime_lock) X(runtime_unlock) \
    X(heap_alloc) X(heap_resize) X(heap_exhausted) \
    X(binding_use_abi) X(binding_require_running) X(binding_refuse) X(binding_tool_users) \
    X(error_new) X(errhandler_raise) \
    X(peer_count) X(send_type_count) X(source_count) X(destination_count) X(contents_type_count) \
    X(object_get) X(datatype_get_object) X(attribute_get) X(attribute_set) X(keyval_create) X(info_value) \
    X(keyval_callbacks) X(errhandler_callback) X(op_callback) X(grequest_set_fortran) \
    IMPLEMENTATIONS(X)
/* clang-format on */

#define CORE_FIELD(name) __typeof__(name) *name; /* NOLINT(bugprone-macro-parentheses) */
typedef struct {
    CORE_FUNCTIONS(CORE_FIELD)
} core_t;

extern EXPORT const core_t core __asm__("rmasim_core");

#endif
