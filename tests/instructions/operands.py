"""Seeded operands: one value for each of THREADS threads, edges first and then random ones."""

import math
import random
import struct

THREADS = 1024
CROSSED = 24  # edges whose every pair is tried

# exponent bits, fraction bits
FLOATS = {
    "f16": (5, 10),
    "bf16": (8, 7),
    "f32": (8, 23),
    "tf32": (8, 23),
    "f64": (11, 52),
}
FLOATS |= {"e4m3": (4, 3), "e5m2": (5, 2)}


def bits_of(kind):
    if kind.endswith("x2"):
        return 2 * bits_of(kind[:-2])
    if kind in FLOATS:
        return 1 + sum(FLOATS[kind])
    return {"pred": 1, "count": 32, "position": 32, "offset": 32}.get(kind) or int(kind[1:])


def integer_edges(bits):
    top = 1 << (bits - 1)
    sizes = [
        1,
        2,
        3,
        7,
        0x7F,
        0x80,
        0xFF,
        1 << bits // 2,
        top - 1,
        top // 2,
        (2 * top) // 3,
    ]
    sizes += [(1 << power) + step for power in range(7, bits - 1) if power % 8 in (0, 7) for step in (-1, 0, 1)]
    sizes += [
        (1 << power) + (1 << power - digits) + step
        for digits in (8, 11, 24, 53)
        for power in (digits, bits - 2)
        if digits <= power < bits
        for step in (-1, 0, 1)
    ]
    return [0, top, *(value % (2 * top) for size in sizes for value in (size, -size))]


def float_edges(kind):
    exponent, fraction = FLOATS[kind]
    unit, bias = 1 << fraction, (1 << exponent - 1) - 1
    one, infinity, sign = bias * unit, (2 * bias + 1) * unit, unit << exponent
    sizes = [
        0,
        1,
        unit - 1,
        unit,
        one - unit,
        one - 1,
        one,
        one + 1,
        one + unit + unit // 2,
        infinity - 1,
        infinity,
    ]
    edges = [value for size in sizes for value in (size, size | sign)]
    edges += [
        infinity + unit // 2 + 1,
        sign + infinity + 1,
    ]  # a quiet NaN and a signalling one
    # Where integers and narrower formats end, and their ties.
    limits = [
        0.75,
        1.5,
        2.5,
        3.5,
        127.5,
        255.5,
        448,
        464,
        57344,
        61440,
        32767.5,
        65504,
        65520,
        65535.5,
    ]
    limits += [2.0**power for power in (7, 8, 15, 16, 23, 24, 31, 32, 52, 63, 64, 126, 127, 128)]
    limits += [2.0**-power for power in (6, 9, 10, 14, 16, 17, 24, 25, 126, 127, 133, 134, 149, 150)]
    for limit in limits:
        significand, power = math.frexp(limit)
        if 0 < power - 1 + bias <= 2 * bias:
            size = (power - 2 + bias) * unit + int(significand * 2 * unit)
            edges += [size + step + negative for step in (-1, 0, 1) for negative in (0, sign)]
    return edges


def random_float(chance, kind, spread):
    exponent, fraction = FLOATS[kind]
    bias = (1 << exponent - 1) - 1
    power = min(max(bias + chance.getrandbits(16) % (2 * spread + 1) - spread, 0), 2 * bias)
    cleared = chance.getrandbits(16) % fraction if chance.getrandbits(1) else 0  # short fractions make ties
    return (chance.getrandbits(1) << exponent | power) << fraction | chance.getrandbits(fraction) >> cleared << cleared


def random_value(chance, kind):
    bits = bits_of(kind)
    if kind in FLOATS:
        spread = (2, 8, 30, None)[chance.getrandbits(2)]
        return random_float(chance, kind, spread) if spread else chance.getrandbits(bits)
    if kind in ("count", "position", "offset"):
        return chance.getrandbits(6 if kind == "count" else 5) - (16 if kind == "offset" else 0) & 0xFFFFFFFF
    value = chance.getrandbits(bits) >> (chance.getrandbits(16) % bits if chance.getrandbits(1) else 0)
    return -value % (1 << bits) if chance.getrandbits(1) else value


def edges_of(kind):
    if kind in FLOATS:
        return float_edges(kind)
    if kind == "count":
        return [
            0,
            1,
            2,
            7,
            8,
            15,
            16,
            17,
            24,
            30,
            31,
            32,
            33,
            48,
            63,
            64,
            65,
            127,
            255,
            256,
            257,
            65537,
            2**31,
            2**32 - 1,
        ]
    return integer_edges(bits_of(kind)) if kind[0] in "usb" else []


def scalar_column(kind, position, operand_count):
    """Operands 0 and 1 run through every pair of the first edges; a lone operand runs through all edges."""
    chance = random.Random(f"{kind} {position} {operand_count > 1}")
    if kind.endswith("x2"):
        lower = scalar_column(kind[:-2], position, operand_count)
        return [low | high << bits_of(kind) // 2 for low, high in zip(lower, reversed(lower), strict=True)]
    values = edges = edges_of(kind)
    if edges and operand_count > 1:
        picks = [(at % CROSSED, at // CROSSED, chance.getrandbits(16) % CROSSED) for at in range(CROSSED**2)]
        values = [edges[pick[min(position, 2)]] for pick in picks]
    return values + [
        1 & chance.getrandbits(8) if kind == "pred" else random_value(chance, kind)
        for _ in range(THREADS - len(values))
    ]


def fragment_column(kind, position):
    """A register of a matrix fragment. Warps differ in how far apart the sizes are; the last ones meet edges."""
    chance = random.Random(f"fragment {kind} {position}")
    bits = bits_of(kind)

    def element(warp):
        if kind not in FLOATS:
            return (
                chance.getrandbits(bits) if bits < 32 else (chance.getrandbits(17) - 2**16 + (warp % 2 << 31)) % 2**32
            )
        if warp >= 28 and chance.getrandbits(warp - 23) == 0:
            return float_edges(kind)[chance.getrandbits(16) % CROSSED]
        if warp in (26, 27):  # mostly zeros and subnormals
            return chance.getrandbits(1) << bits - 1 | chance.getrandbits(FLOATS[kind][1] + 1) * (
                chance.getrandbits(2) == 0
            )
        return random_float(chance, kind, (1, 2, 3, 6, 12, 70)[warp % 6])

    return [sum(element(thread // 32) << at for at in range(0, 32, bits)) for thread in range(THREADS)]


def column_bytes(recipe):
    """Eight bytes for each thread."""
    make, *arguments = recipe
    return struct.pack(f"<{THREADS}Q", *make(*arguments))


def memory_column(seed):
    chance = random.Random(seed)
    return [chance.getrandbits(64) for _ in range(THREADS)]
