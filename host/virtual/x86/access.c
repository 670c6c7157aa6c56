/* Translating loads and stores. This file is all that keeps translated code inside the card's memory: an
 * access is made only after its address has been found aligned and within one region. The likeliest region
 * is tried on the usual path, the others on the detour, and the interpreter gets what is left. */
#include "host/base/numbers.h"
#include "host/virtual/x86/writer.h"

enum { MOST_REGIONS = 6 };
enum { FIRST, SECOND, LAST };

typedef enum { IN_L1, IN_PRIVATE_RAM, AT_PUSH, AT_SLOT, AT_START, AT_OUTSTANDING } kind_t;

typedef struct {
    kind_t kind;
    uint32_t start, end; /* in L1: multiples of four */
    /* See kmi_looks_bounds_up. These only narrow it. */
    bool ends_as_loaded;       /* it ends with the hart's `loaded` */
    uint32_t start_at, end_at; /* if not 0, the offset in the hart of a guard; not both */
} region_t;

typedef struct {
    region_t list[MOST_REGIONS];
    uint32_t count;
} regions_t;

/* A region goes last, or changes places with the one at `rank`. */
static void add(regions_t *regions, region_t region, uint32_t rank) {
    uint32_t last = regions->count++;
    regions->list[last] = region;
    if (rank < last && rank != LAST) {
        regions->list[last] = regions->list[rank];
        regions->list[rank] = region;
    }
}

static void add_l1(regions_t *regions, uint32_t start, uint32_t end) {
    region_t region = {IN_L1, .start = kmi_round_up(kmi_most(start, KMI_LARGEST_OFFSET), 4),
                       .end = end - end % 4};
    if (region.start < region.end) {
        add(regions, region, LAST);
    }
}

/* All of L1 that the hart may load from; or, if `start_at` is not 0, from that guard on. */
static void add_loaded(regions_t *regions, const kmi_guards_t *guards, uint32_t start_at) {
    add(regions,
        (region_t){IN_L1, kmi_first_loaded(guards), KMI_L1_BYTES, .ends_as_loaded = true,
                   .start_at = start_at},
        LAST);
}

/* Code reaches a slot's registers from the slot's address, so the offset hints at them. */
static void add_ports(regions_t *regions, const kmi_writer_t *writer, kmi_instruction_t instruction) {
    uint32_t field = instruction.immediate % KMI_NIU_SLOT_BYTES;
    bool at_niu = writer->at_niu >> instruction.rs1 & 1;
    bool at_port = writer->at_port >> instruction.rs1 & 1;
    if (instruction.operation == KMI_RV_LOAD) {
        if (at_niu || field == 0 || field == KMI_NOC_START || field >= KMI_NIU_OUTSTANDING(0)) {
            add(regions, (region_t){.kind = field == KMI_NOC_START ? AT_START : AT_OUTSTANDING},
                at_niu ? FIRST : LAST);
        }
        return;
    }
    if (field < KMI_SLOT_WORDS * sizeof(uint32_t)) {
        add(regions, (region_t){.kind = AT_SLOT}, at_niu ? FIRST : SECOND);
    }
    if (at_port || instruction.immediate == 0) {
        add(regions, (region_t){.kind = AT_PUSH}, at_port ? FIRST : LAST);
    }
}

static void add_for_stores(regions_t *regions, const kmi_writer_t *writer) {
    const kmi_guards_t *guards = writer->guards;
    uint32_t pc = writer->pc;
    uint32_t end = kmi_guarded_l1_end(guards);
    uint32_t open_end = kmi_least(kmi_guards_open_end(guards, pc), end);
    if (kmi_guards_trust(guards, pc)) {
        add_l1(regions, guards->load_start, kmi_least(guards->code_start, end));
    }
    if (writer->looks_bounds_up) {
        uint32_t end_at =
            kmi_guards_trust(guards, pc) ? KMI_HART_OFFSET(guards.gap_end) : KMI_HART_OFFSET(guards.open_end);
        add(regions,
            (region_t){IN_L1, kmi_round_up(kmi_lowest_bound(guards), 4), KMI_L1_BYTES, .end_at = end_at},
            LAST);
        add_loaded(regions, guards, KMI_HART_OFFSET(guards.store_start));
    } else {
        add_l1(regions, guards->gap_start, open_end);
        add_l1(regions, guards->store_start, end);
    }
}

static void try_gap_first(regions_t *regions, const kmi_guards_t *guards) {
    region_t first = regions->list[FIRST], second = regions->list[SECOND];
    if (regions->count > SECOND &&
        (second.end_at || (!second.start_at && second.start == guards->gap_start))) {
        regions->list[FIRST] = second;
        regions->list[SECOND] = first;
    }
}

static void add_for_loads(regions_t *regions, const kmi_writer_t *writer) {
    const kmi_guards_t *guards = writer->guards;
    uint32_t end = kmi_guarded_l1_end(guards);
    if (writer->looks_bounds_up) {
        bool may_hide = !kmi_guards_trust(guards, writer->pc) && !kmi_has_open_gap(guards);
        add_loaded(regions, guards, may_hide ? KMI_HART_OFFSET(guards.gap_end) : 0);
        add_l1(regions, guards->load_start, may_hide ? kmi_lowest_bound(guards) : 0);
        return;
    }
    if (kmi_guards_hide_gap(guards, writer->pc)) {
        add_l1(regions, kmi_most(guards->gap_end, guards->load_start), end);
        end = kmi_least(end, guards->gap_start);
    }
    add_l1(regions, guards->load_start, end);
}

static regions_t regions_of(const kmi_writer_t *writer, kmi_instruction_t instruction) {
    bool storing = instruction.operation == KMI_RV_STORE || instruction.operation == KMI_RV_AMO;
    regions_t regions = {0};
    /* A third of all accesses. A stack elsewhere works too, through the interpreter. */
    if (instruction.rs1 == KMI_REGISTER_SP && instruction.operation != KMI_RV_AMO) {
        add(&regions, (region_t){.kind = IN_PRIVATE_RAM}, FIRST);
        return regions;
    }
    (storing ? add_for_stores : add_for_loads)(&regions, writer);
    if (storing && writer->in_gap >> instruction.rs1 & 1) {
        try_gap_first(&regions, writer->guards);
    }
    if (instruction.operation == KMI_RV_AMO) {
        return regions;
    }
    add(&regions, (region_t){.kind = IN_PRIVATE_RAM}, writer->on_stack >> instruction.rs1 & 1 ? FIRST : LAST);
    if (instruction.bytes == 4 && (storing || !writer->timed)) {
        add_ports(&regions, writer, instruction);
    }
    return regions;
}

/* May use RDX, and RAX once the place has been reached. */
static void write_transfer(kmi_x86_t *code, kmi_instruction_t instruction, kmi_operand_t place) {
    static const uint32_t loads[2][3] = {{KMI_X86_ZERO_EXTEND_BYTE, KMI_X86_ZERO_EXTEND_HALF, KMI_X86_LOAD},
                                         {KMI_X86_SIGN_EXTEND_BYTE, KMI_X86_SIGN_EXTEND_HALF}};
    static const uint32_t stores[3] = {KMI_X86_STORE_BYTE, KMI_X86_STORE_HALF, KMI_X86_STORE};
    uint32_t scale = instruction.bytes / 2;
    kmi_operand_t result = kmi_guest(instruction.rd);
    uint32_t to = result.memory || instruction.operation == KMI_RV_AMO ? KMI_RDX : result.base;
    if (instruction.operation == KMI_RV_STORE) {
        kmi_x86(code, stores[scale], kmi_fetch(code, instruction.rs2, KMI_RDX), place);
    } else if (instruction.operation == KMI_RV_AMO) {
        kmi_x86_load(code, to, kmi_guest(instruction.rs2));
        kmi_x86(code, instruction.combining == KMI_RV_ADD ? KMI_X86_EXCHANGE_ADD : KMI_X86_EXCHANGE, to,
                place);
    } else {
        kmi_x86(code, loads[instruction.operation == KMI_RV_LOAD_SIGNED][scale], to, place);
    }
    if (instruction.rd != 0) {
        kmi_x86_store(code, result, to);
    }
}

/* The jumps that an attempt takes when the access is not for it. */
typedef struct {
    uint8_t *jumps[2];
} misses_t;

static void aim(misses_t misses, const uint8_t *target) {
    for (size_t index = 0; index < KMI_COUNT(misses.jumps) && misses.jumps[index]; index++) {
        kmi_x86_aim(misses.jumps[index], target);
    }
}

uint8_t *kmi_write_queueing(kmi_x86_t *code, uint32_t skipped, uint32_t count) {
    kmi_operand_t queued = kmi_at(KMI_RDX, offsetof(kmi_ports_t, queued_words));
    kmi_x86(code, KMI_X86_LOAD | KMI_WIDE, KMI_RDX, KMI_IN_HART(ports));
    kmi_x86_load(code, KMI_RAX, queued);
    kmi_x86_combine(code, KMI_CMP, KMI_RAX, KMI_IN_HART(queue_limit));
    uint8_t *full = kmi_x86_jump(code, KMI_NOT_BELOW, NULL);
    kmi_x86_combine_value(code, KMI_ADD, queued, count - skipped);
    kmi_x86(code, KMI_X86_LEA | KMI_WIDE, KMI_RDX,
            kmi_indexed(KMI_RDX, KMI_RAX, 2, offsetof(kmi_ports_t, queue) - skipped * sizeof(uint32_t)));
    return full;
}

/* The address bits that choose a NoC, a slot, and a word among sixteen. */
enum { NOC_BIT = KMI_NIU_BYTES, SLOT_BITS = (KMI_NIU_SLOTS - 1) * KMI_NIU_SLOT_BYTES, WORD_BITS = 0x3C };

/* Falls through if the address is `first` but for the bits `free`, which it leaves in EAX. */
static uint8_t *write_match(kmi_x86_t *code, kmi_instruction_t instruction, uint32_t first, uint32_t free) {
    kmi_write_sum(code, KMI_RAX, instruction.rs1, instruction.immediate - first);
    kmi_x86_set(code, kmi_in(KMI_RDX), free);
    kmi_x86_vex(code, KMI_X86_ANDN, KMI_RDX, KMI_RDX, kmi_in(KMI_RAX));
    return kmi_x86_jump(code, KMI_NOT_EQUAL, NULL);
}

/* Packs those bits of EAX into an index, and points RDX to that item of an array of the ports. */
static void write_lookup(kmi_x86_t *code, uint32_t bits, uint32_t array, uint32_t scale) {
    kmi_x86_set(code, kmi_in(KMI_RDX), bits);
    kmi_x86_vex(code, KMI_X86_PEXT, KMI_RAX, KMI_RAX, kmi_in(KMI_RDX));
    kmi_x86(code, KMI_X86_LOAD | KMI_WIDE, KMI_RDX, KMI_IN_HART(ports));
    kmi_x86(code, KMI_X86_LEA | KMI_WIDE, KMI_RDX, kmi_indexed(KMI_RDX, KMI_RAX, scale, array));
}

static uint8_t *write_push_check(kmi_x86_t *code, kmi_instruction_t store) {
    kmi_x86_combine_value(code, KMI_CMP, kmi_guest(store.rs1), KMI_TENSIX_PUSH - store.immediate);
    return kmi_x86_jump(code, KMI_NOT_EQUAL, NULL);
}

/* Stores fall through with their place in RDX, and loads with their value in EAX. */
static misses_t write_port(kmi_x86_t *code, kmi_instruction_t instruction, kind_t kind) {
    misses_t misses = {0};
    if (kind == AT_PUSH) {
        misses.jumps[0] = write_push_check(code, instruction);
        misses.jumps[1] = kmi_write_queueing(code, 0, 1);
    } else if (kind == AT_SLOT) {
        misses.jumps[0] = write_match(code, instruction, KMI_NIU_FIRST, NOC_BIT | SLOT_BITS | WORD_BITS);
        kmi_x86(code, KMI_X86_ZERO_EXTEND_BYTE, KMI_RDX, kmi_in(KMI_RAX));
        kmi_x86_combine_value(code, KMI_CMP, kmi_in(KMI_RDX), KMI_SLOT_WORDS * sizeof(uint32_t));
        misses.jumps[1] = kmi_x86_jump(code, KMI_NOT_BELOW, NULL);
        write_lookup(code, NOC_BIT | SLOT_BITS | WORD_BITS, offsetof(kmi_ports_t, slots), 2);
    } else if (kind == AT_START) {
        misses.jumps[0] = write_match(code, instruction, KMI_NIU_FIRST + KMI_NOC_START, NOC_BIT | SLOT_BITS);
        kmi_x86_set(code, kmi_in(KMI_RAX), 0);
    } else {
        misses.jumps[0] =
            write_match(code, instruction, KMI_NIU_FIRST + KMI_NIU_OUTSTANDING(0), NOC_BIT | WORD_BITS);
        write_lookup(code, NOC_BIT | WORD_BITS, offsetof(kmi_ports_t, outstanding), 0);
        kmi_x86(code, KMI_X86_ZERO_EXTEND_BYTE, KMI_RAX, kmi_at(KMI_RDX, 0));
    }
    return misses;
}

static misses_t write_port_attempt(const kmi_writer_t *writer, kmi_x86_t *code, kind_t kind) {
    kmi_instruction_t instruction = writer->instruction;
    if (kind == AT_PUSH && writer->timed) {
        uint8_t *elsewhere = write_push_check(code, instruction);
        return (misses_t){{elsewhere, kmi_write_timed_push(writer, code)}};
    }
    misses_t misses = write_port(code, instruction, kind);
    if (instruction.operation == KMI_RV_STORE) {
        kmi_x86_store(code, kmi_at(KMI_RDX, 0), kmi_fetch(code, instruction.rs2, KMI_RAX));
    } else if (instruction.rd != 0) {
        kmi_x86_store(code, kmi_guest(instruction.rd), KMI_RAX);
    }
    return misses;
}

/* Rotating the offset turns a misaligned one into a huge one, so one comparison checks both. */
static misses_t write_attempt(const kmi_writer_t *writer, kmi_x86_t *code, region_t region) {
    kmi_instruction_t instruction = writer->instruction;
    kmi_operand_t base = kmi_guest(instruction.rs1);
    if (region.kind >= AT_PUSH) {
        return write_port_attempt(writer, code, region.kind);
    }
    uint32_t scale = instruction.bytes / 2;
    uint32_t checked = scale > 0 ? KMI_RDX : KMI_RAX;
    kmi_operand_t place = kmi_indexed(KMI_HART, KMI_RAX, 0, KMI_HART_OFFSET(private_ram));
    kmi_write_sum(code, KMI_RAX, instruction.rs1,
                  instruction.immediate - (region.kind == IN_L1 ? region.start : KMI_PRIVATE_RAM));
    if (scale > 0) {
        kmi_x86_rotate_right(code, checked, kmi_in(KMI_RAX), scale);
    }
    if (region.kind == IN_L1) {
        if (region.ends_as_loaded) {
            kmi_x86_combine(code, KMI_CMP, checked,
                            kmi_at(KMI_HART, KMI_HART_OFFSET(loaded) + scale * sizeof(uint32_t)));
        } else {
            kmi_x86_combine_value(code, KMI_CMP, kmi_in(checked), (region.end - region.start) >> scale);
        }
        place = base.memory ? kmi_indexed(KMI_L1, KMI_RAX, 0, region.start)
                            : kmi_indexed(KMI_L1, base.base, 0, instruction.immediate);
    } else {
        kmi_x86_combine(code, KMI_CMP, checked,
                        kmi_at(KMI_HART, KMI_HART_OFFSET(private_units) + scale * sizeof(uint32_t)));
    }
    misses_t misses = {{kmi_x86_jump(code, KMI_NOT_BELOW, NULL)}};
    if (writer->timed) {
        misses.jumps[1] = kmi_write_access_time(writer, code, region.kind == IN_L1);
    } else if (region.start_at || region.end_at) {
        kmi_x86(code, KMI_X86_LEA, KMI_RDX, kmi_at(KMI_RAX, region.start));
        kmi_x86_combine(code, KMI_CMP, KMI_RDX,
                        kmi_at(KMI_HART, region.end_at ? region.end_at : region.start_at));
        misses.jumps[1] = kmi_x86_jump(code, region.end_at ? KMI_NOT_BELOW : KMI_BELOW, NULL);
    }
    write_transfer(code, instruction, place);
    return misses;
}

static void write_attempts(kmi_writer_t *writer, const regions_t *regions) {
    aim(write_attempt(writer, &writer->hot, regions->list[0]), writer->cold.at);
    for (uint32_t index = 1; index < regions->count; index++) {
        misses_t misses = write_attempt(writer, &writer->cold, regions->list[index]);
        kmi_x86_jump(&writer->cold, KMI_ALWAYS, writer->hot.at);
        aim(misses, writer->cold.at);
    }

    kmi_write_detour(writer);
}

static bool contains(const region_t *region, uint32_t address) {
    return region->kind == IN_L1 && address >= region->start && address < region->end;
}

static misses_t write_known_attempt(const kmi_writer_t *writer, kmi_x86_t *code, const region_t *region,
                                    uint32_t address) {
    misses_t misses = {0};
    uint8_t **jump = misses.jumps;
    if (region->ends_as_loaded && address >= kmi_lowest_bound(writer->guards)) {
        kmi_x86_combine_value(code, KMI_CMP, KMI_IN_HART(loaded), address - region->start);
        *jump++ = kmi_x86_jump(code, KMI_NOT_ABOVE, NULL);
    }
    if (region->start_at || region->end_at) {
        kmi_x86_combine_value(code, KMI_CMP,
                              kmi_at(KMI_HART, region->end_at ? region->end_at : region->start_at), address);
        *jump = kmi_x86_jump(code, region->end_at ? KMI_NOT_ABOVE : KMI_ABOVE, NULL);
    }
    write_transfer(code, writer->instruction, kmi_at(KMI_L1, address));
    return misses;
}

/* From a region that contains the address. The others are tried only if a bound that is looked up may exclude
 * it. */
static void write_known_attempts(kmi_writer_t *writer, const region_t *region, const region_t *end,
                                 uint32_t address) {
    misses_t misses = write_known_attempt(writer, &writer->hot, region, address);
    while (misses.jumps[0] && ++region < end) {
        if (contains(region, address)) {
            aim(misses, writer->cold.at);
            misses = write_known_attempt(writer, &writer->cold, region, address);
            kmi_x86_jump(&writer->cold, KMI_ALWAYS, writer->hot.at);
        }
    }
    if (misses.jumps[0]) {
        aim(misses, writer->cold.at);
        kmi_write_detour(writer);
    }
}

/* An address that is known is checked now, once. */
static bool write_known(kmi_writer_t *writer, kmi_instruction_t instruction, const regions_t *regions) {

    uint32_t address = writer->values[instruction.rs1] + instruction.immediate;
    if (!kmi_is_known(writer, instruction.rs1) || address % instruction.bytes != 0) {
        return false;
    }
    for (const region_t *region = regions->list; region < regions->list + regions->count; region++) {
        if (contains(region, address)) {
            write_known_attempts(writer, region, regions->list + regions->count, address);
            return true;
        }
    }
    if (instruction.operation == KMI_RV_STORE && instruction.bytes == 4 && kmi_in_niu(address) &&
        address % KMI_NIU_SLOT_BYTES == KMI_NOC_START) {
        kmi_write_calling(writer, &writer->hot, writer->routines.niu_store);
        return true;
    }
    return false;
}

void kmi_write_access(kmi_writer_t *writer, kmi_instruction_t instruction) {

    regions_t regions = regions_of(writer, instruction);
    bool rare =
        instruction.operation == KMI_RV_AMO &&
        (writer->timed || (instruction.combining != KMI_RV_ADD && instruction.combining != KMI_RV_SECOND));
    if (rare || regions.count == 0) {
        kmi_write_interpreting(writer, &writer->hot);
    } else if (writer->timed || !write_known(writer, instruction, &regions)) {
        write_attempts(writer, &regions);
    }
}
