"""Writes a CUDA program that runs every form, and reads what it wrote.

To record new fixtures, from the tests folder and on a machine with a GPU:

    python -m instructions.program write DIR
    (cd DIR && nvcc -arch=sm_90 forms.cu -o forms && ./forms operands.bin results.bin)
    nvcc -arch=sm_90 instructions/textures.cu -o DIR/textures && DIR/textures > DIR/textures.txt
    python -m instructions.program record DIR
"""

import json
import lzma
import pathlib
import struct
import sys
import zlib

from . import forms, matrix_forms
from .operands import FLOATS, THREADS, bits_of, column_bytes, memory_column

DATA = pathlib.Path(__file__).parent.parent / "data" / "instructions"
COLUMN = 8 * THREADS

GROUPS = {
    "integer": forms.integer_forms,
    "bits": forms.bit_forms,
    "comparison": forms.comparison_forms,
    "float": forms.float_forms,
    "approximate": forms.approximate_forms,
    "conversion": forms.conversion_forms,
    "video": forms.video_forms,
    "mma": matrix_forms.mma_forms,
    "wmma_product": matrix_forms.wmma_product_forms,
    "wmma_load": matrix_forms.wmma_load_forms,
    "wmma_store": matrix_forms.wmma_store_forms,
    "matrix_rows": matrix_forms.row_forms,
}
FORMS = {group: list(make()) for group, make in GROUPS.items()}

PROLOGUE = f"""{{ .reg .b64 table, in, out, wide; .reg .b32 thread, tile, scratch, mine, narrow; .reg .pred flag;
    .shared .align 128 .b8 tiles[{2 * COLUMN}];
    mov.u32 thread, %%tid.x; cvta.to.global.u64 table, %0; cvta.to.global.u64 out, %1;
    mad.wide.u32 in, thread, 8, table; mad.wide.u32 out, thread, 8, out;
    mov.u32 tile, tiles; add.u32 scratch, tile, {COLUMN}; mad.lo.u32 mine, thread, 8, scratch;
    mad.lo.u32 narrow, thread, 8, tile; ld.global.b64 wide, [in]; st.shared.b64 [narrow], wide; bar.sync 0;"""

MAIN = """
int main(int, char **paths) {
    char *host = (char *)calloc(1, OPERAND_BYTES + RESULT_BYTES), *in, *out;
    if (fread(host, OPERAND_BYTES, 1, fopen(paths[1], "rb")) != 1) return 1;
    cudaMalloc(&in, OPERAND_BYTES);
    cudaMalloc(&out, RESULT_BYTES);
    cudaMemcpy(in, host, OPERAND_BYTES, cudaMemcpyHostToDevice);
    cudaMemset(out, 0, RESULT_BYTES);
    LAUNCHES
    if (cudaMemcpy(host, out, RESULT_BYTES, cudaMemcpyDeviceToHost) || cudaGetLastError()) return 1;
    return fwrite(host, RESULT_BYTES, 1, fopen(paths[2], "wb")) != 1;
}
"""


def register_type(kind):
    return "pred" if kind == "pred" else f"b{max(bits_of(kind), 16)}"


def block(form, columns, first_output):
    """The form between its loads and stores. `columns` numbers the recipes as they are met."""
    lines = [
        f".reg .{register_type(kind)} {letter}{at};"
        for letter, kinds in (("i", form.inputs), ("o", form.outputs))
        for at, kind in enumerate(kinds)
    ]
    for at, (kind, recipe) in enumerate(zip(form.inputs, form.columns, strict=True)):
        place = f"[in+{columns.setdefault(recipe, len(columns)) * COLUMN}]"
        lines.append(
            f"ld.volatile.global.b32 narrow, {place}; setp.ne.b32 i{at}, narrow, 0;"
            if kind == "pred"
            else f"ld.volatile.global.{register_type(kind)} i{at}, {place};"
        )
    lines.append(form.text)
    for at, kind in enumerate(form.outputs):
        place = f"[out+{(first_output + at) * COLUMN}]"
        lines.append(
            f"selp.b32 narrow, 1, 0, o{at}; st.global.b32 {place}, narrow;"
            if kind == "pred"
            else f"st.global.{register_type(kind)} {place}, o{at};"
        )
    return "{ " + " ".join(lines) + " }"


def write(folder):
    columns, outputs, kernels = {(memory_column, "table"): 0}, 0, []
    for group, members in FORMS.items():
        blocks = [PROLOGUE]
        for form in members:
            blocks.append(block(form, columns, outputs))
            outputs += len(form.outputs)
        text = "\n".join(json.dumps(line + "\n") for line in [*blocks, "}"])
        kernels.append(f"""__global__ void __launch_bounds__({THREADS}) run_{group}(const char *in, char *out) {{
            asm volatile({text} :: "l"(in), "l"(out) : "memory");\n}}\n""")
    main = MAIN.replace(
        "LAUNCHES",
        " ".join(f"run_{group}<<<1, {THREADS}>>>(in, out);" for group in FORMS),
    )
    main = main.replace("OPERAND_BYTES", str(len(columns) * COLUMN)).replace("RESULT_BYTES", str(outputs * COLUMN))
    (folder / "forms.cu").write_text("#include <stdio.h>\n#include <stdlib.h>\n" + "".join(kernels) + main)
    (folder / "operands.bin").write_bytes(b"".join(map(column_bytes, columns)))


def read(path):
    """The bytes that each form wrote, by its name."""
    with path.open("rb") as file:
        return {form.name: file.read(len(form.outputs) * COLUMN) for members in FORMS.values() for form in members}


def values(data):
    return struct.unpack(f"<{len(data) // 8}Q", data)


def is_nan(bits, kind):
    exponent, fraction = FLOATS[kind]
    return bits % 2 ** (exponent + fraction) > (2**exponent - 1) << fraction


def digest(form, data):
    """Which NaN comes of doubles depends on how ptxas orders operands, so there all NaNs count as one."""
    kind = "f64" if form.name.startswith(("mma", "wmma.mma")) else form.outputs[0]
    if "f64" in form.name and kind in FLOATS:
        data = struct.pack(
            f"<{len(data) // 8}Q",
            *(2**64 - 1 if is_nan(bits, kind) else bits for bits in values(data)),
        )
    return f"{zlib.crc32(data):08x}"


def texture_digests(output):
    cases = (line.split("\t") for line in output.splitlines())
    return {name: f"{zlib.crc32(words.encode()):08x}" for name, words in cases}


def record(folder):
    results = read(folder / "results.bin")
    exact = [form for group, members in FORMS.items() if group != "approximate" for form in members]
    (DATA / "h100-exact.tsv").write_text(
        "".join(f"{form.name}\t{digest(form, results[form.name])}\n" for form in exact)
    )
    (DATA / "h100-approximate.xz").write_bytes(lzma.compress(b"".join(results[f.name] for f in FORMS["approximate"])))
    textures = "".join(
        f"{name}\t{crc}\n" for name, crc in texture_digests((folder / "textures.txt").read_text()).items()
    )
    (DATA / "h100-textures.tsv").write_text(textures)


if __name__ == "__main__":
    {"write": write, "record": record}[sys.argv[1]](pathlib.Path(sys.argv[2]))
