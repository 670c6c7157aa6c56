/* Putting kernels aside and taking them up again. A stack goes back to the addresses that it had, so pointers
 * into the frame of kernel_main stay good. */
#include "device/quick_switch.h"

/* For the routines below. */
#define SHALLOW_STACK_AT 96
#define SHALLOW_STACK_BYTES 256
_Static_assert(offsetof(kmi_saved_kernel_t, shallow_stack) == SHALLOW_STACK_AT &&
                   KMI_SHALLOW_STACK_BYTES == SHALLOW_STACK_BYTES,
               "the shallow stack has moved");

/* The members of kmi_self_t that belong to a kernel, and outlast its commands. */
#define COPY_KERNEL_STATE(to, from)                                                            \
    ((to)->tile_words[0] = (from)->tile_words[0], (to)->tile_words[1] = (from)->tile_words[1], \
     (to)->unconfirmed = (from)->unconfirmed, (to)->unsealed = (from)->unsealed,               \
     (to)->mistyped = (from)->mistyped)

/* The first returns when the second is called with the same arguments. `room` holds the whole stack. */
void kmi_save_and_leave(kmi_saved_kernel_t *saved, uint32_t room, uint32_t top);
_Noreturn void kmi_restore(const kmi_saved_kernel_t *saved, uint32_t room, uint32_t top);

/* These have no symbol's type, so the host's measure of a kernel's stack does not follow them: what they lead
 * to starts on an empty one. A kernel that has moved its stack into L1 has all of its private RAM saved. */
// clang-format off
__asm__(".macro each_register operation\n"
        "    .set offset, 0\n"
        "    .irp register, ra, sp, s0, s1, s2, s3, s4, s5, s6, s7, s8, s9, s10, s11\n"
        "    \\operation \\register, offset(a0)\n"
        "    .set offset, offset + 4\n"
        "    .endr\n"
        ".endm\n"
        ".macro choose_room\n" /* for t0 bytes */
        "    li t1, " KMI_EXPANDED(SHALLOW_STACK_BYTES) "\n"
        "    bgtu t0, t1, 1f\n"
        "    addi a1, a0, " KMI_EXPANDED(SHALLOW_STACK_AT) "\n"
        "1:\n"
        ".endm\n"
        ".macro copy_unit from, to\n"
        "    .irp word, 0, 4, 8, 12\n"
        "    lw t1, \\word(\\from)\n"
        "    sw t1, \\word(\\to)\n"
        "    .endr\n"
        ".endm\n"
        ".text\n"
        ".globl kmi_save_and_leave, kmi_restore, kmi_call_on_empty_stack\n"
        ".globl kmi_stop_standing_by, kmi_resume_task\n"
        ".cfi_startproc\n"
        ".cfi_undefined ra\n"
        "kmi_save_and_leave:\n"
        "    each_register sw\n"
        "    li t0, " KMI_EXPANDED(KMI_PRIVATE_RAM) "\n"
        "    andi sp, sp, -16\n"
        "    maxu sp, sp, t0\n"
        "    sub t0, a2, sp\n"
        "    sw t0, 56(a0)\n"
        "    choose_room\n"
        "2:  copy_unit sp, a1\n"
        "    addi a1, a1, 16\n"
        "    addi sp, sp, 16\n"
        "    bltu sp, a2, 2b\n"
        "    call kmi_kernel_suspended\n"
        "kmi_call_on_empty_stack:\n"
        "    mv sp, a1\n"
        "    jalr a0\n"
        "kmi_stop_standing_by:\n"
        "    mv sp, a1\n"
        "    call kmi_kernel_aside\n"
        "kmi_resume_task:\n"
        "    tail kmi_resume_kernel\n"
        "kmi_restore:\n"
        "    lw t0, 56(a0)\n"
        "    choose_room\n"
        "    add a3, a1, t0\n"
        "    mv sp, a2\n"
        "3:  addi sp, sp, -16\n"
        "    addi a3, a3, -16\n"
        "    copy_unit a3, sp\n"
        "    bltu a1, a3, 3b\n"
        "    each_register lw\n"
        "    ret\n"
        ".cfi_endproc\n");
// clang-format on

/* They lie over what the tile library keeps in its scratch memory. */
static inline bool has_spare_stacks(void) {
    return KMI_PRESENT->program.stacks[KM_READER] == KMI_SPARE_STACKS;
}

/* ---- Kernels ---- */

static inline void leave_engine(const kmi_self_t *self) {
    if (self->tile_state != 0 || KMI_CORE->status.engine_busy != KMI_ENGINE_UNTOUCHED) {
        KMI_RESIDENCY->engine_owner = KMI_PRESENT->server;
        KMI_CORE->status.engine_busy = KMI_ENGINE_UNTOUCHED;
    }
}

/* No launch counts on what another has left, so the launcher loses nothing. */
static inline void return_to_engine(kmi_self_t *self) {
    uint32_t server = KMI_PRESENT->server;
    if (self->tile_state != 0 && KMI_RESIDENCY->engine_owner != server) {
        for (uint32_t tile = 0; tile < sizeof self->tile_kinds && server != KMI_LAUNCHER; tile++) {
            KMI_PRESENT->lost_tiles |= (uint32_t)(self->tile_kinds[tile] != 0) << tile;
        }
        self->tile_state = 0;
    }
    kmi_forget_tile_shortcuts();
}

/* For the strict card. */
static __attribute__((noinline)) void take_up_leases(km_role_t role) {
    for (uint32_t left = KMI_PRESENT->program.declared_buffers; left != 0; left &= left - 1) {
        uint32_t index = __builtin_ctz(left);
        for (kmi_side_name_t name = KMI_PRODUCER; name <= KMI_CONSUMER; name++) {
            if (KMI_PRESENT->sides[index][name].owner == role + 1) {
                kmi_declare_lease(index, name);
                kmi_lease_pages(index, name, KMI_PRESENT->sides[index][name].held);
            }
        }
    }
}

/* Scratch memory is in use again only when every kernel has taken its stack out of it. */
static __attribute__((noinline)) void await_other_kernels(void) {
    volatile uint32_t *resumed = &KMI_RESIDENCY->resumed;
    for (uint32_t count = kmi_atomic_add(resumed, 1) + 1; count != KMI_PRESENT->program.kernel_count;) {
        count = kmi_await_change(resumed, count);
    }
}

static inline void note_light_kernel(const kmi_self_t *self, const uint32_t *frame) {
    kmi_light_kernel_t *kernel = kmi_light_kernel(self->role);
    kernel->light = (uintptr_t)(frame + KMI_LIGHT_FRAME_WORDS) == self->entry_stack &&
                    !(KMI_PRESENT->program.memory_map | KMI_PRESENT->program.debugged);
    kernel->quick =
        kernel->light && !(self->tile_state | self->unconfirmed | self->unsealed) && !has_spare_stacks();
    kernel->server = KMI_PRESENT->server;
    kernel->handler = self->status->handler;
    if (kernel->light) {
        kmi_copy_words(kernel->frame, frame, sizeof kernel->frame);
    }
}

/* A light kernel may have run since its stack was saved, so its own words are newer. */
static inline void resume_light_kernel(const kmi_self_t *self, uint32_t *frame) {
    const kmi_light_kernel_t *kernel = kmi_light_kernel(self->role);
    self->status->handler = kernel->handler;
    if (kernel->light) {
        kmi_copy_words(frame, kernel->frame, sizeof kernel->frame);
    }
}

void kmi_suspend_kernel(uint32_t *frame) {
    kmi_self_t *self = kmi_self();
    kmi_saved_kernel_t *saved = kmi_opaque(&KMI_PRESENT->saved[self->role]);
    uint32_t entry_stack = self->entry_stack;
    if (self->role == KM_COMPUTE) {
        leave_engine(self);
    }
    note_light_kernel(self, frame);
    COPY_KERNEL_STATE(saved, self);
    KMI_HINT_MEMORY(KMI_MEMORY_SHELVE, KMI_PRESENT->server);
    kmi_save_and_leave(saved, KMI_PRESENT->program.stacks[self->role], kmi_stack_top(self->role));

    KMI_HINT_MEMORY(KMI_MEMORY_UNSHELVE, KMI_PRESENT->server);
    KMI_HINT_MEMORY(KMI_MEMORY_ENTER, KMI_PRESENT->program.kernels[self->role].code);
    self->entry_stack = entry_stack; /* the core may have been restarted */
    resume_light_kernel(self, frame);
    COPY_KERNEL_STATE(self, saved);
    if (self->role == KM_COMPUTE) {
        return_to_engine(self);
    }
    if (KMI_PRESENT->program.memory_map != 0) {
        take_up_leases(self->role);
    }
    if (has_spare_stacks()) {
        await_other_kernels();
    }
    kmi_drop_shortcuts(self);
}

void kmi_clear_kernel_state(void) {
    kmi_self_t *self = kmi_self();
    self->tile_state = self->unconfirmed = self->unsealed = 0;
    kmi_forget_shortcuts(self);
    self->listed_banks = false;
    if (self->role == KM_COMPUTE) {
        kmi_forget_tile_shortcuts();
    }
}

void kmi_resume_kernel(void) {
    km_role_t role = kmi_self()->role;
    kmi_self()->status->server = KMI_PRESENT->server;
    KMI_HINT_MEMORY(KMI_MEMORY_MAP, KMI_PRESENT->program.memory_map);
    kmi_restore(&KMI_PRESENT->saved[role], KMI_PRESENT->program.stacks[role], kmi_stack_top(role));
}

/* ---- Programs ---- */

static inline void give_up_scratch(void) {
    if (has_spare_stacks()) {
        KMI_RUNTIME->selves[KM_COMPUTE].engine_ready = false;
        KMI_RESIDENCY->resumed = 0;
    }
}

void kmi_put_program_aside(void) { give_up_scratch(); }

/* Undeclared ones too, since the tile calls' short ways load before they check. */
static inline void start_buffer(const kmi_program_t *program, uint32_t index) {
    kmi_context_t *context = KMI_PRESENT;
    kmi_copy_words(&context->program.buffers[index], &program->buffers[index],
                   offsetof(kmi_buffer_t, padding));
    kmi_clear_words(context->sides[index], sizeof context->sides[index]);
    kmi_clear_words(context->told_pages[index], sizeof context->told_pages[index]);
    kmi_clear_words(&context->contents[index], sizeof context->contents[index]);
}

/* The runtime has no room for that copy in a straight line. */
enum { COPIED_AT_ONCE = 16 };
_Static_assert(offsetof(kmi_program_t, buffers) % COPIED_AT_ONCE == 0, "the copy would reach the buffers");

static __attribute__((noinline)) void start_context(const kmi_program_t *program, uint32_t server) {
    kmi_context_t *context = KMI_PRESENT;
    for (size_t at = 0; at < offsetof(kmi_program_t, buffers); at += COPIED_AT_ONCE) {
        kmi_copy_words((uint8_t *)&context->program + at, (const uint8_t *)program + at, COPIED_AT_ONCE);
    }
    for (uint32_t index = 0; index < KM_BUFFERS; index++) {
        start_buffer(program, index);
    }
    uint32_t roles = kmi_place_for(server)->roles;
    context->server = server;
    context->roles = roles != 0 ? roles : UINT32_MAX;
    context->lost_tiles = context->launched = 0;
    for (km_role_t role = KM_READER; role <= KM_WRITER; role++) {
        context->light[role].quick = false;
    }
}

__attribute__((noinline)) void kmi_take_up_launched_kernel(kmi_context_t *launcher, uint32_t number) {
    const kmi_program_t *program = kmi_program_of(number);
    launcher->launched = number;
    kmi_copy_words(&launcher->program.kernels[KM_COMPUTE], &program->kernels[KM_COMPUTE],
                   sizeof(kmi_kernel_t));
    launcher->program.memory_map = program->memory_map;
    if (program->memory_map != 0) {
        launcher->light[KM_COMPUTE].quick = false;
    }
}

void kmi_take_up_program(uint32_t number, bool fresh) {
    const kmi_program_t *program = kmi_program_of(number);
    KMI_RESIDENCY->context = program->context;
    kmi_take_context((kmi_context_t *)program->context);
    if (fresh) {
        start_context(program, kmi_server_of(number));
    } else if (number & KMI_LAUNCHED) {
        kmi_take_up_launched_kernel(KMI_PRESENT, number);
    }
    give_up_scratch();
}
