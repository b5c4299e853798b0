/* How to get from a frame to its caller's on x86-64, by the call frame information in .eh_frame.
 *
 * libgcc's unwinder interprets that anew for each frame of each walk, which takes about as long as all the rest of a
 * simulated call. A rule is its result for one return address, reduced to the two registers that find a frame. */
#ifndef RMASIM_STACK_CFI_H
#define RMASIM_STACK_CFI_H

#include <stdint.h>

/* Where a frame ends, which DWARF calls its CFA. The return address lies just below. */
typedef enum {
    END_UNREAD,
    END_FROM_SP,    /* at rsp + offset */
    END_FROM_BP,    /* at rbp + offset */
    END_STORED,     /* where the word at rbp + offset says, in a function that has aligned its stack */
    END_OF_STACK,   /* it has no caller, or no information */
    END_IS_UNUSUAL, /* only libgcc can tell */
} frame_end_t;

/* Where the caller's rbp is. */
typedef enum { BP_UNCHANGED, BP_FROM_END, BP_FROM_BP, BP_IS_UNUSUAL } saved_bp_t;

typedef struct {
    frame_end_t end;
    saved_bp_t bp;
    int64_t end_offset, bp_offset;
} frame_rule_t;

/* For the frame that this address returns to. */
frame_rule_t cfi_read_rule(uintptr_t return_address);

#endif
