// Growable arrays and hash maps (stb_ds), and small helpers for fixed ones.
#pragma once
#define typeof __typeof__ // stb_ds spells it the GNU way
#include <stb/stb_ds.h>

#define arrclear(array) ((array) ? stbds_header(array)->length = 0 : 0)

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define ROUND_UP(value, step) (((value) + (step)-1) / (step) * (step))
