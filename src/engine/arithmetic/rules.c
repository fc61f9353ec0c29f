// Every computing instruction, and the rule that lowers it.
#include "engine/arithmetic/arithmetic.h"

static void lower_by_type(Lowering *lowering) {
    PtxType type = take_type(lowering);
    if (is_half(type))
        lower_half(lowering, type);
    else if (type != PTX_F32 && type != PTX_F64)
        lower_integer(lowering, type);
    else if (take(lowering, "approx") || take(lowering, "full"))
        lower_approximate(lowering, type);
    else
        lower_float(lowering, type);
}

// clang-format off
const InstructionRule arithmetic_rules[] = {
    {"add", lower_by_type}, {"sub", lower_by_type}, {"mul", lower_by_type}, {"mad", lower_by_type},
    {"fma", lower_by_type}, {"div", lower_by_type}, {"rem", lower_by_type}, {"sad", lower_by_type},
    {"abs", lower_by_type}, {"neg", lower_by_type}, {"min", lower_by_type}, {"max", lower_by_type},
    {"rcp", lower_by_type}, {"sqrt", lower_by_type}, {"rsqrt", lower_by_type}, {"copysign", lower_by_type},
    {"sin", lower_by_type}, {"cos", lower_by_type}, {"lg2", lower_by_type}, {"ex2", lower_by_type},
    {"tanh", lower_by_type},

    {"addc", lower_carry}, {"subc", lower_carry}, {"madc", lower_carry},
    {"mul24", lower_multiply24}, {"mad24", lower_multiply24},
    {"dp4a", lower_dot_product}, {"dp2a", lower_dot_product},

    {"and", lower_logic}, {"or", lower_logic}, {"xor", lower_logic}, {"not", lower_logic}, {"cnot", lower_logic},
    {"lop3", lower_lop3}, {"shl", lower_shift}, {"shr", lower_shift}, {"shf", lower_funnel_shift},
    {"prmt", lower_permute},

    {"popc", lower_bit_count}, {"clz", lower_bit_count}, {"bfind", lower_bit_count}, {"brev", lower_bit_reverse},
    {"fns", lower_find_nth}, {"bfe", lower_field_extract}, {"bfi", lower_field_insert}, {"bmsk", lower_field_mask},
    {"szext", lower_field_extend},

    {"setp", lower_setp}, {"set", lower_set}, {"selp", lower_selp}, {"slct", lower_slct}, {"testp", lower_testp},
    {"cvt", lower_convert},

    {"vadd", lower_video}, {"vsub", lower_video}, {"vabsdiff", lower_video}, {"vmin", lower_video},
    {"vmax", lower_video}, {"vset", lower_video}, {"vshl", lower_video}, {"vshr", lower_video}, {"vmad", lower_video},
    {"vadd2", lower_video}, {"vsub2", lower_video}, {"vabsdiff2", lower_video}, {"vmin2", lower_video},
    {"vmax2", lower_video}, {"vset2", lower_video}, {"vavrg2", lower_video},
    {"vadd4", lower_video}, {"vsub4", lower_video}, {"vabsdiff4", lower_video}, {"vmin4", lower_video},
    {"vmax4", lower_video}, {"vset4", lower_video}, {"vavrg4", lower_video},
    {NULL, NULL},
};
// clang-format on
