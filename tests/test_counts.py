"""Sectors and wavefronts against Nsight Compute's for the programs in data/counts, as recorded on an H100."""

import collections
import csv
import functools
import pathlib

import pytest

FOLDER = pathlib.Path(__file__).parent / "data" / "counts"
UNITS = {"global": "sectors", "shared": "wavefronts"}

# docs/accuracy.md explains each. All other launches must agree exactly.
KNOWN_GAPS = {
    "Nsight names one line for three inlined calls": {("atomics", 0)},
    "the last rounds of a fixed-length loop are not merged": {("odd_loops", 1), ("odd_loops", 2), ("odd_loops", 4)},
    "a merged load serves one that PTX has in a loop": {("scans", 1)},
    "lanes of a cp.async.cg repeat a source": {("swizzles", 15), ("swizzles", 18), ("swizzles", 19), ("swizzles", 20)},
}


def recorded_launches():
    launches = collections.defaultdict(list)
    with (FOLDER / "h100.tsv").open(newline="") as table:
        for row in csv.DictReader(table, delimiter="\t"):
            launches[row["program"], int(row["launch"])].append(row)
    return launches


RECORDED = recorded_launches()


def marks_of(program, launch):
    return [pytest.mark.xfail(reason=why, strict=True) for why, gaps in KNOWN_GAPS.items() if (program, launch) in gaps]


@pytest.fixture(scope="module")
def checked(check):
    return functools.cache(lambda program: check(FOLDER / f"{program}.cu"))


@pytest.mark.parametrize(("program", "launch"), [pytest.param(*key, marks=marks_of(*key)) for key in RECORDED])
def test_launch_agrees_with_nsight(checked, program, launch):
    rows = RECORDED[program, launch]
    # Line 0 is in a toolkit header. We name its caller, so those launches are compared as totals.
    by_line = all(row["line"] != "0" for row in rows)
    theirs, ours = collections.Counter(), collections.Counter()
    for row in rows:
        for field in ("cost", "ideal"):
            theirs[row["space"], row["op"], by_line and int(row["line"]), field] += int(row[field])
    for row in checked(program).launches[launch]["accesses"]:
        if unit := UNITS.get(row["space"]):
            for field, name in (("cost", unit), ("ideal", f"ideal_{unit}")):
                ours[row["space"], row["op"], by_line and row["line"], field] += row[name]
    assert ours == theirs


def test_a_small_local_array_stays_in_registers(check):
    source = """
        template <int N> __device__ float pick(const float *in, int which) {
            float a[N];
            for (int j = 0; j < N; j++) a[j] = in[j * 32 + threadIdx.x];
            return a[which];
        }
        __global__ void few(float *data, int which) { data[threadIdx.x] = pick<8>(data, which); }
        __global__ void many(float *data, int which) { data[threadIdx.x] = pick<100>(data, which); }
        """
    result = check(source, *(f"--launch={kernel}<<<1, 32>>>(float[3200], 3)" for kernel in ("few", "many")))
    assert not result.accesses("few", space="local")
    assert result.accesses("many", space="local")


def test_ptxas_rejection_is_quoted_with_its_line(check):
    source = """\
        .version 8.0
        .target sm_80
        .address_size 64
        .visible .entry k() {
            .reg .b32 a; .reg .b64 b; mov.b32 a, 1; // café
            mov.b64 b, 2; add.s32 a, a, b;
        }
        """
    result = check(source, "--launch", "k<<<1, 1>>>()", name="bad.ptx")
    assert result.status == 2
    assert "bad.ptx:6: ptxas rejects 'add.s32': Arguments mismatch" in result.stderr


def test_accesses_that_share_a_line_of_ptx_are_told_apart(check):
    source = """\
        .version 99.9 .target sm_80 .address_size 64 // newer than ptxas
        /* Two loads that merge,
           and one that does not. */
        .visible .entry k(.param .u64 out) {
            .shared .align 16 .b8 s[1024]; .reg .b32 t, at, a, b, c; .reg .b64 p;
            mov.u32 t, %tid.x; mov.u32 at, s; mad.lo.u32 at, t, 16, at; st.shared.v4.u32 [at], {t, t, t, t}; bar.sync 0;
            ld.shared.u32 a, [at]; ld.shared.u32 b, [at+4]; bar.sync 0; ld.shared.u32 c, [at+12];
            mad.lo.u32 a, a, b, c; ld.param.u64 p, [out]; st.global.u32 [p], a;
        }
        """.replace("\n", "\r\n")
    result = check(source, "--launch", "k<<<1, 32>>>(int[1])", name="lines.ptx")
    loads = result.accesses("k", space="shared", op="load")
    assert sum(row["requests"] for row in loads) == 2
    assert {row["line"] for row in loads} == {7}


def test_a_function_in_another_module_is_counted_as_compiled(check, tmp_path):
    (tmp_path / "ends.cu").write_text(
        "__device__ float4 table[32];\n__device__ float ends() { float4 v = table[threadIdx.x]; return v.x * v.w; }\n"
    )
    (tmp_path / "main.cu").write_text(
        "extern __device__ float ends();\n"
        "__device__ float out[32];\n"
        "__global__ void k() { out[threadIdx.x] = ends(); }\n"
        "int main() { k<<<1, 32>>>(); return cudaDeviceSynchronize(); }\n"
    )
    result = check(tmp_path / "main.cu", tmp_path / "ends.cu", "-rdc=true")
    assert [row["sectors"] for row in result.accesses("k", op="load")] == [32]
