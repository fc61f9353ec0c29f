#include "engine/decode/lower.h"

const InstructionRule matrix_rules[] = {{NULL, NULL}};
