// The video instructions, on one selected part of a word or on all its halves or bytes. They run a lane at a time.
#include "base/containers.h"
#include "engine/arithmetic/arithmetic.h"
#include "engine/arithmetic/handlers.h"

#include <stdlib.h>

typedef enum { V_ADD, V_SUB, V_ABSDIFF, V_MIN, V_MAX, V_AVRG, V_SHL, V_SHR, V_SET, V_MAD } VideoOperation;
static const char *const OPCODES[] = {"vadd",  "vsub", "vabsdiff", "vmin", "vmax",
                                      "vavrg", "vshl", "vshr",     "vset", "vmad"};

typedef enum { THEN_NOTHING = -1, THEN_ADD, THEN_MIN, THEN_MAX } Secondary;

// Some bits of the pair (b, a), a being the lower word.
typedef struct {
    uint8_t position, bits;
    bool has_sign;
} Field;

typedef struct {
    Field a, b, to;
} VideoPart;

typedef struct {
    VideoOperation operation;
    Secondary secondary;
    VideoPart parts[4];
    uint32_t part_count;
    uint32_t outcomes;    // of vset: bits for less, equal and greater
    uint32_t shift_limit; // all ones for .clamp, else 31
    uint32_t scale;       // of vmad: a shift to the right
    bool saturates, plus_one, negates_product, negates_addend;
} Video;

static s64 field_value(u64 pair, Field field) {
    u64 raised = pair << (64 - field.position - field.bits);
    return field.has_sign ? (s64)raised >> (64 - field.bits) : (s64)(raised >> (64 - field.bits));
}

static __int128 operate(const Video *video, s64 a, s64 b, s64 c) {
    u32 count = MIN((u32)b & video->shift_limit, 32);
    __int128 product = (__int128)a * (video->negates_product ? -b : b);
    switch (video->operation) {
    case V_ADD: return a + b;
    case V_SUB: return a - b;
    case V_ABSDIFF: return llabs(a - b);
    case V_MIN: return MIN(a, b);
    case V_MAX: return MAX(a, b);
    case V_AVRG: return (a + b + (a + b >= 0)) >> 1;
    case V_SHL: return (__int128)a * ((s64)1 << count);
    case V_SHR: return a >> count;
    case V_SET: return video->outcomes >> (1 + (a > b) - (a < b)) & 1;
    case V_MAD: return (product + (video->negates_addend ? -c : c) + video->plus_one) >> video->scale;
    }
    return 0;
}

static u32 video_lane(const Video *video, u32 a, u32 b, u32 c) {
    u64 pair = (u64)b << 32 | a;
    u32 answer = c;
    for (const VideoPart *part = video->parts; part < video->parts + video->part_count; part++) {
        s64 third = part->to.has_sign ? (s32)answer : (s64)answer;
        __int128 value = operate(video, field_value(pair, part->a), field_value(pair, part->b), third);
        s64 most = (s64)(UINT32_MAX >> (32 - part->to.bits + part->to.has_sign));
        if (video->saturates) value = MIN(MAX(value, part->to.has_sign ? -most - 1 : 0), most);
        u32 written = UINT32_MAX >> (32 - part->to.bits) << part->to.position;
        switch (video->secondary) {
        case THEN_NOTHING: answer = (answer & ~written) | ((u32)value << part->to.position & written); break;
        case THEN_ADD: answer += (u32)value; break;
        case THEN_MIN: answer = (u32)MIN(value, third); break;
        case THEN_MAX: answer = (u32)MAX(value, third); break;
        }
    }
    return answer;
}

TERNARY(run_video, u32, u32, u32, video_lane(op->data, a, b, c))

// Digit `index`, counting from the last, of a selector such as "b3210"; -1 if it has too few.
static int selector_digit(const char *selector, uint32_t index) {
    size_t digits = strlen(selector) - 1;
    return index < digits ? selector[digits - index] - '0' : -1;
}

static Field field_at(Lowering *lowering, int index, uint32_t bits, uint32_t room, bool has_sign) {
    if (index >= 0 && (uint32_t)index < room / bits) return (Field){(uint8_t)(index * bits), (uint8_t)bits, has_sign};
    refuse(lowering, "an operand's selector is not valid");
    return (Field){0, 32, false};
}

static Field scalar_field(Lowering *lowering, uint32_t position, bool has_sign) {
    const char *selector = operand(lowering, position)->name;
    if (!selector || operand(lowering, position)->kind != PTX_REGISTER) return (Field){0, 32, has_sign};
    return field_at(lowering, selector_digit(selector, 0), selector[0] == 'b' ? 8 : 16, 32, has_sign);
}

static Field simd_field(Lowering *lowering, uint32_t position, uint32_t part, uint32_t parts, bool has_sign) {
    const PtxOperand *from = operand(lowering, position);
    bool selects = from->kind == PTX_REGISTER && from->name;
    int index = selects ? selector_digit(from->name, part) : (int)((position - 1) * parts + part);
    return field_at(lowering, index, 32 / parts, 64, has_sign);
}

static void find_parts(Lowering *lowering, Video *video, uint32_t parts, const bool signs[3]) {
    if (parts == 1) {
        video->parts[video->part_count++] =
            (VideoPart){scalar_field(lowering, 1, signs[1]), scalar_field(lowering, 2, signs[2]),
                        scalar_field(lowering, 0, signs[0])};
        video->parts[0].b.position += 32;
        return;
    }
    const char *written = operand(lowering, 0)->name;
    for (uint32_t part = 0; part < parts; part++)
        if (!written || strchr(written, (int)('0' + part)))
            video->parts[video->part_count++] = (VideoPart){simd_field(lowering, 1, part, parts, signs[1]),
                                                            simd_field(lowering, 2, part, parts, signs[2]),
                                                            field_at(lowering, (int)part, 32 / parts, 32, signs[0])};
}

// Without its selector and sign, which the handler applies.
static PtxOperand whole_operand(Lowering *lowering, uint32_t position) {
    PtxOperand whole = *operand(lowering, position);
    if (whole.kind == PTX_REGISTER) whole.name = NULL;
    whole.negated = false;
    return whole;
}

static void take_video_modifiers(Lowering *lowering, Video *video) {
    static const uint32_t OUTCOMES[] = {2, 5, 1, 3, 4, 6};
    video->saturates = take(lowering, "sat");
    video->secondary = take_one_of(lowering, "add min max");
    if (video->operation == V_SET) {
        int comparison = take_one_of(lowering, "eq ne lt le gt ge");
        if (comparison < 0) refuse(lowering, NULL);
        video->outcomes = OUTCOMES[MAX(comparison, 0)];
    } else if (video->operation == V_SHL || video->operation == V_SHR) {
        video->shift_limit = take_one_of(lowering, "clamp wrap") == 1 ? 31 : UINT32_MAX;
    } else if (video->operation == V_MAD) {
        video->scale = take(lowering, "shr7") ? 7 : take(lowering, "shr15") ? 15 : 0;
        video->plus_one = take(lowering, "po");
        video->negates_product = operand(lowering, 1)->negated != operand(lowering, 2)->negated;
        video->negates_addend = operand(lowering, 3)->negated;
    }
}

void lower_video(Lowering *lowering) {
    const PtxInstruction *instruction = current_instruction(lowering);
    Video *video = ARENA_NEW(kernel_arena(lowering), Video, 1);
    while (strncmp(instruction->opcode, OPCODES[video->operation], strlen(OPCODES[video->operation])) != 0)
        video->operation++;
    char suffix = instruction->opcode[strlen(OPCODES[video->operation])];
    take_video_modifiers(lowering, video);

    bool signs[3] = {false}; // of the result, a and b
    for (int at = video->operation == V_SET; at < 3; at++) signs[at] = is_signed(take_type(lowering));
    if (video->operation == V_MAD) signs[0] = signs[1] || signs[2] || video->negates_product || video->negates_addend;
    find_parts(lowering, video, suffix ? (uint32_t)(suffix - '0') : 1, signs);

    Value values[4];
    for (uint32_t at = 1; at < 4; at++) {
        bool is_absent = at == 3 && instruction->operand_count == 3;
        PtxOperand whole = is_absent ? (PtxOperand){.kind = PTX_INTEGER} : whole_operand(lowering, at);
        values[at] = source(lowering, &whole, PTX_B32);
    }
    PtxOperand to = whole_operand(lowering, 0);
    values[0] = result(lowering, &to, PTX_B32);
    emit(lowering, (OpSpec){.run = run_video, .values = values, .result_count = 1, .source_count = 3, .data = video});
}
