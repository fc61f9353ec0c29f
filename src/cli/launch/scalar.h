// Numbers in and out of the bytes of a scalar type.
#pragma once
#include "advise/types.h"

bool scalar_is_real(const Type *type);
// Whether the type holds the value; for a floating type, to within rounding.
bool scalar_fits(const Type *type, long double value);
void scalar_store(const Type *type, void *to, long double value); // which must fit
long double scalar_load(const Type *type, const void *from);
