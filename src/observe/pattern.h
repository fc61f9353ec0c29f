// Recognises a site's last pattern in a row of 4- or 8-byte addresses, or learns a new one.
#pragma once
#include "observe/access.h"

ALWAYS_INLINE bool pattern_matches(const Pattern *pattern, const void *row, size_t address_bytes, Mask mask) {
    if (pattern->mask != mask) return false;
    if (address_bytes == sizeof(uint32_t)) {
        const uint32_t *addresses = row;
        uint32_t first = addresses[__builtin_ctz(mask)], differences = 0;
        if (mask == ALL_LANES) {
            EACH_LANE (lane) differences |= (addresses[lane] - pattern->relative[lane]) ^ first;
        } else {
            EACH_LANE (lane)
                differences |= ((addresses[lane] - pattern->relative[lane]) ^ first) & lane_fill(mask, lane);
        }
        return !differences;
    }
    const uint64_t *addresses = row;
    uint64_t first = addresses[__builtin_ctz(mask)], differences = 0;
    if (mask == ALL_LANES) {
        EACH_LANE (lane) differences |= (addresses[lane] - pattern->relative[lane]) ^ first;
    } else {
        EACH_LANE (lane) differences |= ((addresses[lane] - pattern->relative[lane]) ^ first) & lane_fill(mask, lane);
    }
    return !differences;
}

// Fails if lanes are over a gigabyte apart, or not a whole number of widths apart.
bool pattern_learn(Pattern *pattern, const void *row, size_t address_bytes, Mask mask, uint32_t width);
