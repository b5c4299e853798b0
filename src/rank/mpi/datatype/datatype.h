/* Datatypes. To move data that one describes, see items.h. */
#ifndef RMASIM_RANK_MPI_DATATYPE_DATATYPE_H
#define RMASIM_RANK_MPI_DATATYPE_DATATYPE_H

#include "command/element.h"
#include "command/layout.h"
#include "rank/mpi/core/object.h"

typedef struct contents contents_t;

/* The groups of basic types by which the standard says which operations are valid. */
typedef enum {
    FAMILY_NONE = 0,
    FAMILY_C_INTEGER = 1 << 0,
    FAMILY_FORTRAN_INTEGER = 1 << 1, /* with MPI_AINT, MPI_OFFSET and MPI_COUNT */
    FAMILY_REAL = 1 << 2,
    FAMILY_LOGICAL = 1 << 3,
    FAMILY_COMPLEX = 1 << 4,
    FAMILY_BYTE = 1 << 5,
    FAMILY_PAIR = 1 << 6
} family_t;

typedef struct {
    object_t object;
    int references;
    int program_references; /* those of them that MPI_Type_free may give back */
    bool predefined, committed;

    int64_t size, lower_bound, extent;
    int64_t true_low, true_high;   /* the offsets of the first byte and past the last */
    bool fixed_lower, fixed_upper; /* set by MPI_LB, MPI_UB or resizing, and so handed on to types made from this one */
    int alignment;
    int64_t external_size; /* in the external32 format */
    int64_t element_count; /* as MPI_Get_elements counts them */

    /* The one predefined type that it is made of. If there are several or none: MPI_DATATYPE_NULL, ELEMENT_BYTE and
     * FAMILY_NONE. */
    type_handle_t basic;
    element_t element;
    family_t family;

    layout_step_t *steps; /* of one item */
    size_t step_count;
    int64_t blocks;

    contents_t *contents; /* how the program made it; NULL for a basic type */
} datatype_t;

/* Finds a type, committed or not. */
int datatype_get(type_handle_t handle, datatype_t **type_p);

/* Likewise, in the form of object_get. */
int datatype_get_object(handle_kind_t kind, type_handle_t handle, object_t **object_p);

/* A reference keeps a type usable after MPI_Type_free. */
void datatype_retain(datatype_t *type);
void datatype_release(datatype_t *type);

/* The predefined type with that handle, or NULL. */
datatype_t *datatype_named(type_handle_t handle);

/* Gives a new type its handle, and the one reference that the program holds. */
type_handle_t datatype_register(datatype_t *type);

#endif
