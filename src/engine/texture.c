#include "engine/decode/lower.h"

const InstructionRule texture_rules[] = {{NULL, NULL}};
