"""The matrix instructions' forms. Each warp is one trial."""

import itertools

from .forms import Form, spellings
from .operands import bits_of, fragment_column, memory_column

STRIDES = {1: 256, 4: 64}  # elements between rows; other types use 48


def vector(letter, first, count):
    return "{" + ", ".join(f"{letter}{first + at}" for at in range(count)) + "}"


def register_kind(kind):
    return "b64" if kind == "f64" else "b32"


def registers(elements, kind):
    return elements * bits_of(kind) // (32 * bits_of(register_kind(kind)))


def dimensions(shape):
    return [int(size) for size in shape[1:].replace("n", "k").split("k")]


def product(name, kinds, counts):
    """Kinds and register counts are those of D, A, B and C."""
    inputs = [kind for kind, count in zip(kinds[1:], counts[1:], strict=True) for _ in range(count)]
    operands = [
        vector("o", 0, counts[0]),
        *(vector("i", sum(counts[1:at]), counts[at]) for at in (1, 2, 3)),
    ]
    columns = [(fragment_column, kind, at) for at, kind in enumerate(inputs)]
    outputs = [register_kind(kinds[0])] * counts[0]
    return Form(
        name,
        f"{name} {', '.join(operands)};",
        [register_kind(kind) for kind in inputs],
        outputs,
        columns,
    )


def mma_forms():
    patterns = [
        "m8n8k4.{row|col}.{row|col}.{f16.f16.f16.f16|f32.f16.f16.f32|f32.f16.f16.f16}",
        "{m16n8k8|m16n8k16}.row.col.{f16.f16.f16.f16|f32.f16.f16.f32|f32.bf16.bf16.f32}",
        "{m16n8k4|m16n8k8}.row.col.f32.tf32.tf32.f32",
        "{m8n8k4|m16n8k4|m16n8k8|m16n8k16}.row.col.f64.f64.f64.f64",
        "m8n8k4.row.col.f64.f64.f64.f64.{rz|rm|rp}",
        "{m8n8k16|m16n8k16|m16n8k32}.row.col{|.satfinite}.s32.{s8.s8|u8.s8|u8.u8}.s32",
        "{m8n8k32|m16n8k32|m16n8k64}.row.col{|.satfinite}.s32.{s4.s4|s4.u4}.s32",
        "{m8n8k128|m16n8k128|m16n8k256}.row.col.s32.b1.b1.s32.{xor|and}.popc",
        "{m16n8k16|m16n8k32}.row.col.f32.{e4m3.e4m3|e5m2.e4m3|e5m2.e5m2}.f32",
        "{m16n8k16|m16n8k32}.row.col.f16.e4m3.e5m2.f16",
    ]
    for tail in (tail for pattern in patterns for tail in spellings(pattern)):
        m, n, k = dimensions(tail.split(".")[0])
        kinds = [word for word in tail.split(".")[1:] if word[-1].isdigit()]
        copies = 4 if (m, kinds[1]) == (8, "f16") else 1
        counts = [
            registers(copies * size, kind) for size, kind in zip((m * n, m * k, k * n, m * n), kinds, strict=True)
        ]
        yield product("mma.sync.aligned." + tail, kinds, counts)


def wmma_registers(matrix, shape, kind):
    m, n, k = dimensions(shape)
    return 8 if kind == "f16" and matrix in "ab" else registers({"a": m * k, "b": k * n}.get(matrix, m * n), kind)


SHAPES = "{m16n16k16|m32n8k16|m8n32k16}"


def wmma_product_forms():
    patterns = [
        "{row|col}.{row|col}." + SHAPES + ".{f32.f32|f16.f16|f32.bf16.bf16.f32|s32.s8.s8.s32}",
        "row.col." + SHAPES + ".{f32.f16|f16.f32|s32.u8.u8.s32.satfinite}",
        "{row|col}.{row|col}.{m16n16k8.f32.tf32.tf32.f32|m8n8k4.f64.f64.f64.f64}",
        "row.col.{m8n8k4.rm.f64.f64.f64.f64|m8n8k32.s32.s4.s4.s32|m8n8k32.s32.u4.u4.s32.satfinite}",
    ]
    names = [name for pattern in patterns for name in spellings("wmma.mma.sync.aligned." + pattern)]
    for name in names + spellings("wmma.mma.{xor|and}.popc.sync.aligned.row.col.m8n8k128.s32.b1.b1.s32"):
        shape, *kinds = (word for word in name.split(".") if word[-1].isdigit())
        kinds = kinds if len(kinds) == 4 else [kinds[0], "f16", "f16", kinds[1]]
        yield product(
            name,
            kinds,
            [
                wmma_registers(*pair, kind)
                for pair, kind in zip([(matrix, shape) for matrix in "dabc"], kinds, strict=True)
            ],
        )


# A form's text may use `table`, the address of 8 KB of random bytes, and `tile`, a shared copy of them.
def wmma_load_forms():
    patterns = [
        "{a|b}.sync.aligned.{row|col}." + SHAPES + "SPACE.{f16|bf16|s8}",
        "c.sync.aligned.{row|col}." + SHAPES + "SPACE.{f16|f32}",
        "{a|b}.sync.aligned.{row|col}.{m16n16k8SPACE.tf32|m8n8k4SPACE.f64}",
        "c.sync.aligned.{row|col}.{m16n16k8SPACE.f32|m8n8k4SPACE.f64|m8n8k32SPACE.s32|m8n8k128SPACE.s32}",
        "{a.sync.aligned.row|b.sync.aligned.col}.{m8n8k32SPACE.s4|m8n8k128SPACE.b1}",
    ]
    for pattern in patterns:
        for tail, space in itertools.product(spellings(pattern), (".global", ".shared")):
            name = "wmma.load." + tail.replace("SPACE", space)
            words = name.split(".")
            count = wmma_registers(words[2], words[6], words[-1])
            source = f"[{'tile' if 'shared' in words else 'table'}+32], {STRIDES.get(bits_of(words[-1]), 48)}"
            yield Form(
                name,
                f"{name} {vector('o', 0, count)}, {source};",
                [],
                [register_kind(words[-1])] * count,
                [],
            )
    for name in spellings("wmma.load.{a|b|c}.sync.aligned.{row|col}.m32n8k16.f16"):
        count = wmma_registers(name.split(".")[2], "m32n8k16", "f16")
        text = f"cvta.global.u64 wide, table; {name} {vector('o', 0, count)}, [wide];"
        yield Form(name, text, [], ["b32"] * count, [])


# Stores go to `scratch`, 8 KB of shared zeros, from the first warp; then each thread reads its 8 bytes.
def stored(name, kinds, text):
    text = f"""st.shared.b64 [mine], 0; bar.sync 0; setp.ge.u32 flag, thread, 32; @flag bra stored; {text}
        stored: bar.sync 0; ld.shared.b64 o0, [mine];"""
    return Form(name, text, kinds, ["b64"], [(memory_column, at) for at in range(len(kinds))])


def wmma_store_forms():
    shapes = spellings(SHAPES + ".shared.{f16|f32}") + [
        "m16n16k8.shared.f32",
        "m8n8k4.shared.f64",
        "m8n8k32.shared.s32",
    ]
    for layout in ("row", "col"):
        for tail in shapes:
            shape, _, kind = tail.split(".")
            name, count = (
                f"wmma.store.d.sync.aligned.{layout}.{tail}",
                wmma_registers("d", shape, kind),
            )
            yield stored(
                name,
                [register_kind(kind)] * count,
                f"{name} [scratch], {vector('i', 0, count)}, 40;",
            )


def row_forms():
    rows = "mul.lo.u32 narrow, thread, 37; and.b32 narrow, narrow, 511; mad.lo.u32 narrow, narrow, 16, {};"
    for count in (1, 2, 4):
        for tail in spellings(f".sync.aligned.m8n8.x{count}" + "{|.trans}.shared.b16"):
            text = f"{rows.format('tile')} ldmatrix{tail} {vector('o', 0, count)}, [narrow];"
            yield Form("ldmatrix" + tail, text, [], ["b32"] * count, [])
            text = f"{rows.format('scratch')} stmatrix{tail} [narrow], {vector('i', 0, count)};"
            yield stored("stmatrix" + tail, ["b32"] * count, text)
    name = "ldmatrix.sync.aligned.m8n8.x2.b16"
    text = f"{rows.format('tile')} cvt.u64.u32 wide, narrow; cvta.shared.u64 wide, wide; {name} {{o0, o1}}, [wide];"
    yield Form(name, text, [], ["b32"] * 2, [])
    name = "movmatrix.sync.aligned.m8n8.trans.b16"
    yield Form(name, f"{name} o0, i0;", ["b32"], ["b32"], [(memory_column, 0)])
