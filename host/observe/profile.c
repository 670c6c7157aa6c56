#include "host/observe/profile.h"

#include <string.h>

#include "host/observe/observer.h"
#include "host/observe/profile_call.h"
#include "host/observe/profile_names.h"
#include "host/schedule/session.h"
#include "host/toolchain/sources.h"

/* The command that was last posted in a slot. Its work may be gone before the card has dropped it. */
typedef struct {
    uint32_t sequence, subject, executable;
    kmi_checked_graph_t *graph; /* a reference, or NULL */
    uint32_t node_executables[KM_GRAPH_NODES];
} posted_t;

struct kmi_profile {
    kmi_profile_file_t file;
    kmi_places_t places;
    kmi_numbering_t subjects;
    posted_t slots[KMI_SLOTS];
    uint64_t open_flows; /* the slots of graphs and threads that the card has not yet explained */
    uint32_t digested;   /* an executable's number */
    kmi_digest_t digest;
};

static void describe_card(km_session_t *session, const kmi_card_limits_t *limits) {
    enum { NODES = KMI_NOC_HEIGHT * KMI_NOC_WIDTH };
    Kmi__Profile__Card card = KMI__PROFILE__CARD__INIT;
    uint32_t kinds[NODES];
    int32_t cores[NODES];
    for (uint32_t node = 0; node < NODES; node++) {
        uint32_t y = node / KMI_NOC_WIDTH, x = node % KMI_NOC_WIDTH;
        kinds[node] = limits->nodes[y][x].kind;
        cores[node] =
            kinds[node] == KMI_NODE_TENSIX ? kmi_core_at(&session->card.facts, limits->nodes[y][x].xy) : -1;
    }
    card.version = KMI_PROFILE_VERSION;
    card.name = (char *)session->card.transport->name;
    card.clock_mhz = limits->clock_mhz;
    card.cores = kmi_card_cores(&session->card);
    card.banks = limits->banks;
    card.bank_bytes_per_cycle = limits->bank_bytes_per_cycle;
    card.matrix_flops_per_cycle = limits->matrix_flops_per_cycle;
    card.vector_lanes = limits->vector_lanes;
    card.n_node_kinds = card.n_node_cores = NODES;
    card.node_kinds = kinds;
    card.node_cores = cores;
    kmi_profile_file_add(&session->observer->profile->file, &card.base);
    kmi_profile_file_flush(&session->observer->profile->file);
}

km_status_t kmi_profile_start(km_session_t *session) {
    const char *folder = getenv(KMI_PROFILE_VARIABLE);
    kmi_transport_t *transport = session->card.transport;
    kmi_card_limits_t limits;
    if (!folder || !*folder) {
        return KM_OK;
    }
    if (!transport->table->start_explaining ||
        transport->table->start_explaining(transport, &limits) != KM_OK) {
        return KMI_ERROR(KM_ERROR_ARGUMENT,
                         "`komorebi profile` needs the timed card, and this session opened \"%s\"; run the "
                         "program without the option opaque, and without anything that chooses another mode",
                         transport->name);
    }
    kmi_profile_t *profile = session->observer->profile = calloc(1, sizeof *profile);
    KMI_TRY(profile ? kmi_profile_file_open(&profile->file, folder) : KMI_OUT_OF_MEMORY("a profile"));
    describe_card(session, &limits);
    return KM_OK;
}

void kmi_profile_end(km_session_t *session) {
    kmi_profile_t *profile = session->observer->profile;
    if (!profile) {
        return;
    }
    kmi_profile_file_close(&profile->file);
    kmi_places_free(&profile->places);
    kmi_numbering_free(&profile->subjects);
    for (uint32_t slot = 0; slot < KMI_SLOTS; slot++) {
        kmi_checked_release(profile->slots[slot].graph);
    }
    free(profile);
    session->observer->profile = NULL;
}

/* ---- Names ---- */

/* Of what decides how fast an image is: its code, its buffers and its fidelity. */
static kmi_digest_t digest_of(kmi_profile_t *profile, const kmi_executable_t *executable) {
    const kmi_image_t *image = executable->image;
    if (profile->digested != kmi_executable_number(executable)) {
        const kmi_recipe_t *recipe = &image->sources->recipe;
        profile->digested = kmi_executable_number(executable);
        profile->digest = kmi_digest(recipe->buffers, sizeof recipe->buffers);
        kmi_digest_add(&profile->digest, &recipe->fidelity, sizeof recipe->fidelity);
        for (size_t unit = 0; unit < KMI_UNITS; unit++) {
            const kmi_text_t *binary = &image->sources->recipe.binaries[unit];
            kmi_digest_add(&profile->digest, kmi_text_string(binary), binary->length);
        }
    }
    return profile->digest;
}

/* `executable` is NULL for the runtime's own code. Frees the name. */
static uint32_t subject_number(kmi_profile_t *profile, Kmi__Profile__Subject__Kind kind, kmi_text_t *name,
                               const kmi_executable_t *executable, uint32_t parent, uint32_t handler) {
    kmi_digest_t code = executable ? digest_of(profile, executable) : (kmi_digest_t){0};
    kmi_digest_t key = code;
    bool is_new = false;
    kmi_digest_add(&key, (uint32_t[]){kind, parent}, sizeof(uint32_t[2]));
    kmi_digest_add_string(&key, kmi_text_string(name));
    uint32_t number = kmi_profile_number(&profile->file, &profile->subjects, key, &is_new);
    if (is_new) {
        Kmi__Profile__Subject subject = KMI__PROFILE__SUBJECT__INIT;
        kmi_text_t constant = {0};
        if (kind == KMI__PROFILE__SUBJECT__KIND__HANDLER) {
            kmi_add_handler_name(&constant, executable->image, handler);
        }
        subject.constant = (char *)kmi_text_string(&constant);
        subject.kind = kind;
        subject.name = (char *)kmi_text_string(name);
        subject.code = (ProtobufCBinaryData){sizeof code.bytes, code.bytes};
        subject.parent = parent;
        kmi_profile_file_add(&profile->file, &subject.base);
        kmi_text_free(&constant);
    }
    kmi_text_free(name);
    return number;
}

static uint32_t subject_of_operation(kmi_profile_t *profile, const kmi_operation_t *operation) {
    const kmi_executable_t *executable = kmi_executable_of(&operation->dispatch);
    Kmi__Profile__Subject__Kind kind = KMI__PROFILE__SUBJECT__KIND__HANDLER;
    kmi_text_t name = {0};
    if (kmi_launch_of(operation)) {
        executable = kmi_is_kernel(executable) ? executable : NULL;
        kind = executable ? KMI__PROFILE__SUBJECT__KIND__LAUNCH : KMI__PROFILE__SUBJECT__KIND__BUILT_IN;
        kmi_text_add(&name, "%s", kmi_launch_name(&operation->dispatch));
    } else if (operation->flow && operation->flow->graph) {
        const kmi_outline_t *outline = &operation->flow->graph->outline;
        kind = KMI__PROFILE__SUBJECT__KIND__GRAPH;
        kmi_text_add(&name, "%s %s", kmi_graph_kind(outline), outline->name.text);
    } else {
        kind = operation->flow ? KMI__PROFILE__SUBJECT__KIND__THREAD : kind;
        kmi_text_add(&name, "%s: %s %u", executable->image->name, operation->flow ? "thread" : "handler",
                     operation->dispatch.command.handler);
    }
    return subject_number(profile, kind, &name, executable, 0, operation->dispatch.command.handler);
}

static uint32_t subject_of_inner(kmi_profile_t *profile, const kmi_executable_t *executable,
                                 const posted_t *flow, const km_command_t *command) {
    const char *node =
        flow->graph ? flow->graph->outline.node_names[command->flags >> KMI_NODE_SHIFT].text : "";
    kmi_text_t name = {0};
    if (kmi_is_kernel(executable)) {
        kmi_text_add(&name, "%s%s%s", node, *node ? ": " : "", executable->image->name);
        return subject_number(profile, KMI__PROFILE__SUBJECT__KIND__LAUNCH, &name, executable, flow->subject,
                              0);
    }
    kmi_text_add(&name, "%s%shandler %u", node, *node ? ": " : "", command->handler);
    return subject_number(profile, KMI__PROFILE__SUBJECT__KIND__HANDLER, &name, executable, flow->subject,
                          command->handler);
}

/* ---- Commands ---- */

/* Graphs and threads run one at a time, in the order posted. NULL if there is none. */
static const posted_t *running_flow(const kmi_profile_t *profile) {
    const posted_t *oldest = NULL;
    for (uint64_t slots = profile->open_flows; slots != 0; slots &= slots - 1) {
        const posted_t *flow = &profile->slots[__builtin_ctzll(slots)];
        oldest = !oldest || (int32_t)(flow->sequence - oldest->sequence) < 0 ? flow : oldest;
    }
    return oldest;
}

static uint32_t executable_in(const posted_t *posted, const km_command_t *command, bool is_inner) {
    return is_inner && posted->graph ? posted->node_executables[command->flags >> KMI_NODE_SHIFT]
                                     : posted->executable;
}

static void record_call(km_session_t *session, const kmi_explanation_t *explanation) {
    kmi_profile_t *profile = session->observer->profile;
    km_command_t command;
    memcpy(&command, explanation->label, sizeof command);
    uint32_t slot = command.reserved[KMI_SEQUENCE] % KMI_SLOTS;
    bool is_inner = profile->slots[slot].sequence != command.reserved[KMI_SEQUENCE];
    const posted_t *posted = is_inner ? running_flow(profile) : &profile->slots[slot];
    const kmi_executable_t *executable =
        posted ? kmi_residency_find(&session->residency, executable_in(posted, &command, is_inner)) : NULL;
    if (!executable || (explanation->tile_count == 0 && !(command.flags & KMI_FLOWS))) {
        return; /* it was cancelled before any core took it */
    }
    kmi_call_context_t context = {&profile->file, &profile->places, &session->card.facts, executable->image,
                                  is_inner && !posted->graph};
    profile->places.executable = kmi_executable_number(executable);
    profile->open_flows &= ~((uint64_t)!is_inner << slot);
    kmi_profile_add_call(&context,
                         is_inner ? subject_of_inner(profile, executable, posted, &command) : posted->subject,
                         command.group, explanation);
}

static void take_explanations(km_session_t *session) {
    kmi_transport_t *transport = session->card.transport;
    for (kmi_explanation_t *explanation; (explanation = transport->table->take_explanation(transport));) {
        record_call(session, explanation);
        free(explanation);
    }
}

void kmi_profile_collect(km_session_t *session) {
    take_explanations(session);
    kmi_profile_file_flush(&session->observer->profile->file);
}

void kmi_profile_note_post(km_session_t *session, const kmi_operation_t *operation) {
    kmi_profile_t *profile = session->observer->profile;
    uint32_t sequence = kmi_sequence_of(operation);
    posted_t *posted = &profile->slots[sequence % KMI_SLOTS];
    take_explanations(session);
    kmi_checked_release(posted->graph);
    posted->sequence = sequence;
    posted->subject = subject_of_operation(profile, operation);
    posted->executable = kmi_executable_number(kmi_executable_of(&operation->dispatch));
    posted->graph = operation->flow ? operation->flow->graph : NULL;
    if (posted->graph) {
        posted->graph->references++;
        for (uint32_t node = 0; node < posted->graph->outline.plan.node_count; node++) {
            posted->node_executables[node] =
                kmi_executable_number(kmi_executable_of(kmi_node_dispatch(operation, node)));
        }
    }
    profile->open_flows &= ~kmi_slot_bit(operation);
    profile->open_flows |= operation->flow ? kmi_slot_bit(operation) : 0;
    Kmi__Profile__Progress progress = KMI__PROFILE__PROGRESS__INIT;
    progress.subject = posted->subject;
    kmi_profile_file_add(&profile->file, &progress.base);
    kmi_profile_file_flush(&profile->file);
}

void kmi_profile_note_finish(km_session_t *session, const kmi_operation_t *operation) {
    kmi_profile_t *profile = session->observer->profile;
    uint32_t sequence = kmi_sequence_of(operation);
    const posted_t *posted = &profile->slots[sequence % KMI_SLOTS];
    if (sequence == 0 || posted->sequence != sequence) {
        return;
    }
    take_explanations(session);
    profile->open_flows &= ~(UINT64_C(1) << sequence % KMI_SLOTS);
    kmi_text_t headline = {0};
    if (operation->ending.failure && operation->ending.status != KM_ERROR_CANCELLED) {
        const char *report = kmi_text_string(&operation->ending.failure->text);
        kmi_text_add(&headline, "%s: %.*s", km_status_name(operation->ending.status),
                     (int)strcspn(report, "\n"), report);
    }
    Kmi__Profile__Progress progress = KMI__PROFILE__PROGRESS__INIT;
    progress.subject = posted->subject;
    progress.ended = true;
    progress.failure = (char *)kmi_text_string(&headline);
    kmi_profile_file_add(&profile->file, &progress.base);
    kmi_profile_file_flush(&profile->file);
    kmi_text_free(&headline);
}

void kmi_profile_note_halt(km_session_t *session) {
    kmi_profile_t *profile = session->observer->profile;
    kmi_profile_collect(session);
    profile->open_flows = 0;
}
