"""Every form of the computing instructions that is held to the GPU's results."""

import dataclasses
import itertools
import re

from .operands import scalar_column


@dataclasses.dataclass
class Form:
    """`text` uses the registers i0, i1 ... and o0, o1 ..., whose kinds are `inputs` and `outputs`."""

    name: str
    text: str
    inputs: list
    outputs: list
    columns: list  # a recipe for each input


def spellings(pattern):
    """'add{|.sat}.{a|b}' gives add.a, add.b, add.sat.a and add.sat.b."""
    pieces = [piece.split("|") if at % 2 else [piece] for at, piece in enumerate(re.split("[{}]", pattern))]
    return ["".join(choice) for choice in itertools.product(*pieces)]


def form(name, text, inputs, outputs):
    return Form(
        name,
        text,
        inputs,
        outputs,
        [(scalar_column, kind, at, len(inputs)) for at, kind in enumerate(inputs)],
    )


TYPE = re.compile(r"(?<=\.)(?:pred|[usb]\d+|b?f16|t?f32|f64|e4m3|e5m2)(?:x2)?(?=\.|$)")


def forms(pattern, signature, operands=None):
    """The signature lists kinds, 'outputs < inputs'. T, U and V are the instruction's types, and W is twice T."""
    for name in spellings(pattern):
        types = dict(zip("TUV", TYPE.findall(name), strict=False))
        if "W" in signature:
            types["W"] = types["T"][0] + str(2 * int(types["T"][1:]))
        outputs, inputs = ([types.get(kind, kind) for kind in side.split()] for side in signature.split("<"))
        plain = [
            "|".join(f"o{at}" for at in range(len(outputs))),
            *(f"i{at}" for at in range(len(inputs))),
        ]
        text = f"{name} {operands or ', '.join(plain)}"
        yield form(text if operands else name, text + ";", inputs, outputs)


def sequence(text, signature):
    outputs, inputs = (side.split() for side in signature.split("<"))
    return [form(text, text + ";", inputs, outputs)]


INTEGER = "{u16|s16|u32|s32|u64|s64}"
WORD = "{u32|s32}"
BITS = "{b16|b32|b64}"
ANY_INTEGER = "{u8|s8|u16|s16|u32|s32|u64|s64}"
ROUND = "{rn|rz|rm|rp}"
WHOLE = "{rni|rzi|rmi|rpi}"
FLOAT_TEST = "{eq|ne|lt|le|gt|ge|equ|neu|ltu|leu|gtu|geu|num|nan}"
HALF = "{f16|f16x2}"
BFLOAT = "{bf16|bf16x2}"
UNARY, BINARY, TERNARY = "T < T", "T < T T", "T < T T T"


def integer_forms():
    yield from forms("{add|sub|mul.lo|mul.hi|div|rem|min|max}." + INTEGER, BINARY)
    yield from forms("{add.sat|sub.sat|min.relu|max.relu}.s32", BINARY)
    yield from forms("{add.u16x2|add.s16x2|min.u16x2|max.u16x2}", BINARY)
    yield from forms("{min|max}{|.relu}.s16x2", BINARY)
    yield from forms("{mad.lo|mad.hi|sad}." + INTEGER, TERNARY)
    yield from forms("{mad|mad24}.hi.sat.s32", TERNARY)
    yield from forms("mul.wide.{u16|s16|u32|s32}", "W < T T")
    yield from forms("mad.wide.{u16|s16|u32|s32}", "W < T T W")
    yield from forms("mul24.{lo|hi}." + WORD, BINARY)
    yield from forms("mad24.{lo|hi}." + WORD, TERNARY)
    yield from forms("{abs|neg}.{s16|s32|s64}", UNARY)
    yield from forms("{dp4a|dp2a.lo|dp2a.hi}." + f"{WORD}.{WORD}", "u32 < T U u32")
    yield from forms("{div|min|mul.hi}.{s16|u16}", UNARY, "o0, i0, -3")
    for kind, first, second in itertools.product(("u32", "s64"), ("add", "sub"), ("addc", "subc")):
        text = f"{first}.cc.{kind} o0, i0, i1; {second}.cc.{kind} o1, i2, i1; {second}.{kind} o2, 0, 0"
        yield from sequence(text, f"{kind} {kind} {kind} < {kind} {kind} {kind}")
    for kind in ("u32", "s32", "u64", "s64"):
        text = f"mad.lo.cc.{kind} o0, i0, i1, i2; madc.hi.cc.{kind} o1, i0, i1, i2; madc.lo.{kind} o2, i0, i1, 0"
        yield from sequence(text, f"{kind} {kind} {kind} < {kind} {kind} {kind}")
    for kind in ("u32", "u64"):
        yield from sequence(
            f"mov.{kind} o0, i0; @!i2 add.{kind} o0, o0, i1",
            f"{kind} < {kind} {kind} pred",
        )
    yield from sequence("mov.pred o0, i2; @i3 setp.lt.s32 o0, i0, i1", "pred < s32 s32 pred pred")


def bit_forms():
    yield from forms("{and|or|xor}.{pred|b16|b32|b64}", BINARY)
    yield from forms("not.{pred|b16|b32|b64}", UNARY)
    yield from forms("cnot." + BITS, UNARY)
    for table in (0x80, 0x96, 0xE8, 0xCA, 0x1B):
        yield from forms("lop3.b32", TERNARY, f"o0, i0, i1, i2, {table}")
    yield from forms("lop3.{and|or}.b32", "T pred < T T T pred", "o0|o1, i0, i1, i2, 0x80, i3")
    for shift in ("shl." + BITS, "shr." + BITS, "shr." + INTEGER):
        yield from forms(shift, "T < T count")
    for count in (0, 5, 16, 31, 32, 63, 64):
        yield from forms(
            "{shl.b16|shl.b32|shl.b64|shr.u16|shr.s16|shr.u32|shr.s32|shr.u64|shr.s64}",
            UNARY,
            f"o0, i0, {count}",
        )
    yield from forms("shf.{l|r}.{wrap|clamp}.b32", "T < T T count")
    yield from forms("prmt.b32{|.f4e|.b4e|.rc8|.ecl|.ecr|.rc16}", TERNARY)
    for selectors in ("0x5410", "0x7632", "0x8880", "0xc1a7"):
        yield from forms("prmt.b32", BINARY, f"o0, i0, i1, {selectors}")
    yield from forms("{popc|clz}.{b32|b64}", "u32 < T")
    yield from forms("bfind{|.shiftamt}.{u32|s32|u64|s64}", "u32 < T")
    yield from forms("brev.{b32|b64}", UNARY)
    yield from forms("fns.b32", "T < T position offset")
    yield from forms("bfe.{u32|s32|u64|s64}", "T < T count count")
    yield from forms("bfi.{b32|b64}", "T < T T count count")
    for field in ("0, 32", "5, 3", "24, 8", "28, 8", "7, 0", "31, 40"):
        yield from forms("bfe.{u32|s32|u64|s64}", UNARY, f"o0, i0, {field}")
        yield from forms("bfi.{b32|b64}", BINARY, f"o0, i0, i1, {field}")
    yield from forms("bmsk.{wrap|clamp}.b32", "T < count count")
    yield from forms("szext.{wrap|clamp}." + WORD, "T < T count")


def comparison_forms():
    yield from forms("setp.{eq|ne|lt|le|gt|ge}." + INTEGER, "pred < T T")
    yield from forms("setp.{lo|ls|hi|hs}.u32", "pred < T T")
    yield from forms("setp.{eq|ne}." + BITS, "pred < T T")
    yield from forms(f"setp.{FLOAT_TEST}." + "{f32|ftz.f32|f64|f16|bf16}", "pred < T T")
    yield from forms("setp.{lt|neu}.{f16x2|ftz.f16x2|bf16x2|f32}", "pred pred < T T", "o0|o1, i0, i1")
    yield from forms(
        "setp.le.{and|or|xor}.{s32|f32|f16x2}",
        "pred pred < T T pred",
        "o0|o1, i0, i1, !i2",
    )
    yield from forms("setp.{eq|lt}.{s16|u16}", "pred < T", "o0, i0, -1")
    yield from forms("set.{eq|gt}.{u32|s32|f32}.{s16|u32|s64|f32|f64}", "T < U U")
    yield from forms(
        "set.{ltu|ge}.{f16.f16|f16.f32|u16.f16|s32.f16|bf16.f32|u32.bf16|ftz.f16.f16}",
        "T < U U",
    )
    yield from forms("set.{ltu|eq}.{f16x2.f16x2|u32.f16x2|bf16x2.bf16x2|s32.bf16x2}", "T < U U")
    yield from forms("set.ne.{and|xor}.u32.s32", "T < U U pred")
    yield from forms("selp.{b16|u32|f32|s64|f64}", "T < T T pred")
    yield from forms("slct.{b16|u32|b64}.{s32|f32}", "T < T T U")
    yield from forms("slct.ftz.u32.f32", "T < T T U")
    yield from forms(
        "testp.{finite|infinite|number|notanumber|normal|subnormal}.{f32|f64}",
        "pred < T",
    )


def float_forms():
    for tail in ("{|.ftz}{|.sat}.f32", ".f64"):
        yield from forms("{add|sub|mul}." + ROUND + tail, BINARY)
        yield from forms("fma." + ROUND + tail, TERNARY)
    yield from forms("{add|mul|copysign}.{f32|f64}", BINARY)
    yield from forms("mad.rn.{f32|f64}", TERNARY)
    yield from forms(f"div.{ROUND}." + "{f32|ftz.f32|f64}", BINARY)
    yield from forms("{rcp|sqrt}." + ROUND + ".{f32|ftz.f32|f64}", UNARY)
    yield from forms("{abs|neg}.{f32|ftz.f32|f64|f16|f16x2|ftz.f16x2|bf16|bf16x2}", UNARY)
    yield from forms("{min|max}{|.ftz}{|.NaN}{|.xorsign.abs}.{f32|f16|f16x2}", BINARY)
    yield from forms("{min|max}{|.NaN}{|.xorsign.abs}." + BFLOAT, BINARY)
    yield from forms("{min|max}.f64", BINARY)
    yield from forms("{add|sub|mul}{|.ftz}{|.sat}." + HALF, BINARY)
    yield from forms("fma.rn{|.ftz}{|.sat|.relu}." + HALF, TERNARY)
    yield from forms("{add|sub|mul}.rn." + BFLOAT, BINARY)
    yield from forms("fma.rn{|.relu}." + BFLOAT, TERNARY)


def approximate_forms():
    yield from forms("div.{approx|full}{|.ftz}.f32", BINARY)
    yield from forms("{rcp|sqrt|rsqrt|ex2|lg2|sin|cos}.approx{|.ftz}.f32", UNARY)
    yield from forms("tanh.approx.{f32|f16|f16x2|bf16|bf16x2}", UNARY)
    yield from forms("ex2.approx.{f16|f16x2|ftz.bf16|ftz.bf16x2}", UNARY)
    yield from forms("{rcp.approx.ftz|rsqrt.approx|rsqrt.approx.ftz}.f64", UNARY)


def conversion_forms():
    convert = "T < U"
    yield from forms(f"cvt.{ANY_INTEGER}.{ANY_INTEGER}", convert)
    yield from forms("cvt.{s8|u8|s16|u16}.{s32|u64}", "s64 < U", "o0, i0")
    yield from forms("cvt.s32.{s8|u8|s16|u16}", "T < u64", "o0, i0")
    yield from forms("cvt.sat.{u8|s8|u16|s16}.{u32|s32|u64|s64}", convert)
    yield from forms("cvt.sat.{u8.s8|s8.u8|u8.s16|s8.u16|u16.s8|u32.s16|u64.s8|s16.u16}", convert)
    yield from forms(
        "cvt.sat.{u32.s32|s32.u32|u64.s32|u32.u64|u32.s64|s32.u64|s32.s64|u64.s64|s64.u64}",
        convert,
    )
    yield from forms(f"cvt.{ROUND}." + "{f16|bf16|f32|f64}.{u16|s16|u32|s32|u64|s64}", convert)
    yield from forms("cvt.rn.{f16|f32|f64}.{u8|s8}", convert)
    yield from forms("cvt.rn.sat.{f16|f32|f64}.s32", convert)
    yield from forms(f"cvt.{WHOLE}.{ANY_INTEGER}." + "{f16|f32|f64}", convert)
    yield from forms(f"cvt.{WHOLE}." + "{u16|s16|u32|s32|u64|s64}.bf16", convert)
    yield from forms(f"cvt.{WHOLE}.ftz." + "{s32|u64|f32}.f32", convert)
    yield from forms(f"cvt.{WHOLE}." + "{f16.f16|bf16.bf16|f32.f32|f64.f64|sat.f32.f32}", convert)
    yield from forms("cvt{|.ftz}{|.sat}.{f32.f32|f64.f32|f32.f16}", convert)
    yield from forms("cvt{|.sat}.{f64.f64|f16.f16|f64.f16}", convert)
    yield from forms("cvt.{f32.bf16|ftz.f32.bf16|f64.bf16|f16.bf16|bf16.f16}", convert)
    yield from forms(
        f"cvt.{ROUND}." + "{f16.f32|bf16.f32|f16.f64|bf16.f64|f32.f64|ftz.f32.f64|ftz.f16.f32}",
        convert,
    )
    yield from forms("cvt.rn.sat.{f16.f32|f32.f64|f16.f64}", convert)
    yield from forms("cvt.{rn|rz}{.relu|.satfinite|.relu.satfinite}.{f16|bf16}.f32", convert)
    yield from forms("cvt.{rn|rz}{|.relu}{|.satfinite}.{f16x2|bf16x2}.f32", "T < U U")
    yield from forms("cvt.{rna|rna.satfinite|rn|rz|rn.relu|rz.relu}.tf32.f32", convert)
    yield from forms("cvt.rn.satfinite{|.relu}.{e4m3x2|e5m2x2}.f32", "T < U U")
    yield from forms("cvt.rn.satfinite{|.relu}.{e4m3x2|e5m2x2}.f16x2", convert)
    yield from forms("cvt.rn{|.relu}.f16x2.{e4m3x2|e5m2x2}", "T < u16")
    yield from forms("cvt.pack.sat.{u16|s16}.s32", "u32 < s32 s32")
    yield from forms("cvt.pack.sat.{u8|s8|u4|s4|u2|s2}.s32.b32", "u32 < s32 s32 u32")


def video_forms():
    signs = "{u32.u32.u32|s32.s32.s32|u32.s32.u32|s32.u32.s32}"
    two, three = "u32 < u32 u32", "u32 < u32 u32 u32"
    # On an H100 the scalar ones are emulated, and depart from the manual where a value outgrows 32 bits, and in
    # merging into a half or saturating a byte. The engine follows the manual, so those forms are left out.
    yield from forms("{vadd|vsub|vabsdiff|vmin|vmax}." + signs, two)
    yield from forms("{vadd|vsub|vabsdiff|vmin|vmax}.{s32.s32.s32|s32.u32.s32}.sat", two)
    yield from forms("{vabsdiff|vmax}.{u32.u32.u32|s32.s32.s32}{.add|.min|.max|.sat.add}", three)
    yield from forms("vadd.{u32.u32.s32|s32.s32.u32}", three, "o0.b1, i0.h1, i1.b3, i2")
    yield from forms("{vshl|vshr}.{u32.u32|s32.s32}.u32.{clamp|wrap}", "u32 < u32 count")
    yield from forms("{vshl|vshr}.u32.u32.u32.clamp.add", "u32 < u32 count u32")
    yield from forms("vmad." + signs + "{|.po}", three)
    yield from forms("vmad.s32.s32.s32{.sat|.shr7|.sat.shr15}", three)
    yield from forms("vmad.s32.{u32|s32}.u32{|.sat}", three, "o0, -i0.h0, i1.b1, i2")
    yield from forms("vmad.s32.{u32|s32}.u32{|.sat}", three, "o0, i0.h1, i1.h0, -i2")
    yield from forms("vset.{u32.u32|s32.u32}.{eq|lt|ge}", two)
    yield from forms("vset.s32.s32.{ne|le|gt}.add", three)
    yield from forms(
        "{vadd|vsub|vavrg|vabsdiff|vmin|vmax}{2|4}.{u32.u32.u32|s32.s32.s32|u32.s32.u32}{|.sat|.add}",
        three,
    )
    yield from forms("vset{2|4}.{u32.u32|s32.s32}.{eq|ne|lt|le|gt|ge}{|.add}", three)
    yield from forms("vsub2.s32.s32.u32{.sat|.add}", three, "o0.h1, i0.h02, i1.h13, i2")
    yield from forms("vmin4.s32.u32.s32{|.add}", three, "o0.b20, i0.b7140, i1.b2266, i2")
