#include "carrier/fiber/context.h"

#ifdef __x86_64__
/* What a call preserves, as context_switch leaves it on the stack. */
typedef struct {
    uint32_t sse_control;
    uint16_t x87_control;
    uint64_t r15, r14, r13, r12, rbx, rbp;
    void (*resume)(void);
} frame_t;

void context_begin(void);

/* An unwinder stops at context_begin, which has no return address. */
__asm__(".pushsection .text\n"
        ".globl context_switch, context_begin\n"
        ".hidden context_switch, context_begin\n"
        ".type context_switch, @function\n"
        "context_switch:\n"
        "    push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15\n"
        "    sub $8, %rsp; stmxcsr (%rsp); fnstcw 4(%rsp)\n"
        "    mov %rsp, (%rdi)\n"
        "    mov %rsi, %rsp\n"
        "    ldmxcsr (%rsp); fldcw 4(%rsp); add $8, %rsp\n"
        "    pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp\n"
        "    ret\n"
        ".size context_switch, . - context_switch\n"
        ".type context_begin, @function\n"
        "context_begin:\n"
        "    .cfi_startproc\n"
        "    .cfi_undefined rip\n"
        "    call *%rbx\n"
        "    ud2\n"
        "    .cfi_endproc\n"
        ".size context_begin, . - context_begin\n"
        ".popsection");

void *context_new(char *stack_top, void (*begin)(void))
{
    /* As a process begins. */
    const uint16_t sse_control = 0x1f80, x87_control = 0x37f;
    /* An unwinder takes the word above for a part of the first frame. */
    const int spare_bytes = 16;
    frame_t *frame = (frame_t *)(stack_top - spare_bytes) - 1;
    *frame = (frame_t){sse_control, x87_control, .rbx = (uintptr_t)begin, .resume = context_begin};
    return frame;
}

registers_t context_registers(const ucontext_t *interrupted)
{
    static const int order[REGISTER_COUNT] = {REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP, REG_RSI, REG_RDI,
                                              REG_R8,  REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15};
    registers_t registers = {.instruction = interrupted->uc_mcontext.gregs[REG_RIP]};
    for (int i = 0; i < REGISTER_COUNT; i++)
        registers.general[i] = interrupted->uc_mcontext.gregs[order[i]];
    return registers;
}

void context_floating(const ucontext_t *interrupted, char floating[FLOATING_BYTES])
{
    memcpy(floating, interrupted->uc_mcontext.fpregs, FLOATING_BYTES);
}

void context_set_stepping(ucontext_t *interrupted, bool steps)
{
    const greg_t trap_flag = 0x100;
    greg_t *flags = &interrupted->uc_mcontext.gregs[REG_EFL];
    *flags = steps ? *flags | trap_flag : *flags & ~trap_flag;
}
#else
void *context_new(char *stack_top G_GNUC_UNUSED, void (*begin)(void) G_GNUC_UNUSED)
{
    abort();
}

void context_switch(void **own_p G_GNUC_UNUSED, void *other G_GNUC_UNUSED)
{
    abort();
}

registers_t context_registers(const ucontext_t *interrupted G_GNUC_UNUSED)
{
    abort();
}

void context_floating(const ucontext_t *interrupted G_GNUC_UNUSED, char floating[FLOATING_BYTES] G_GNUC_UNUSED)
{
    abort();
}

void context_set_stepping(ucontext_t *interrupted G_GNUC_UNUSED, bool steps G_GNUC_UNUSED)
{
    abort();
}
#endif
