"""What the matrix instructions cost, which faults they show, and which of them are refused."""

import pathlib

import pytest

SOURCE = pathlib.Path(__file__).parent / "programs" / "matrix.cu"


@pytest.fixture(scope="module")
def run(check):
    return check(SOURCE)


def total(rows, *fields):
    return tuple(sum(row[field] for row in rows) for field in fields)


def faults(run, kernel):
    return {(error["rule"], error["line"]) for error in run.errors if error["kernel"] == kernel}


def test_a_global_fragment_is_four_requests_of_half_used_sectors(run, line_of):
    for factor in ("left", "right"):
        rows = run.accesses("from_global", op="load", line=line_of(SOURCE, factor))
        assert total(rows, "requests", "sectors", "ideal_sectors") == (4, 32, 16)
    assert total(run.accesses("from_global", op="store"), "requests", "sectors", "ideal_sectors") == (4, 32, 32)


@pytest.mark.parametrize(("kernel", "wavefronts"), [("unpadded", 32), ("padded", 4)])
def test_a_shared_fragment_is_one_request_whose_rows_can_conflict(run, line_of, kernel, wavefronts):
    for factor in ("left", "right"):
        rows = run.accesses(kernel, op="load", line=line_of(SOURCE, factor))
        assert total(rows, "requests", "wavefronts", "ideal_wavefronts") == (
            1,
            wavefronts,
            4,
        )


@pytest.mark.parametrize("kernel", ["from_global", "unpadded", "padded", "ragged"])
def test_padding_that_reaches_only_unused_outputs_is_no_fault(run, kernel):
    assert faults(run, kernel) == set()


@pytest.mark.parametrize(("kernel", "factor"), [("row_missing", "left"), ("column_missing", "right")])
def test_an_uninitialized_factor_that_reaches_an_output_is_reported_at_its_load(run, line_of, kernel, factor):
    assert faults(run, kernel) == {("uninitialized", line_of(SOURCE, factor))}


def test_a_fragment_past_the_end_is_out_of_bounds(run, line_of):
    assert faults(run, "past_the_end") == {("out-of-bounds", line_of(SOURCE, "right"))}


@pytest.mark.parametrize(
    ("instruction", "reason"),
    [
        ("wgmma.fence.sync.aligned", "wgmma"),
        (
            "mma.sp.sync.aligned.m16n8k16.row.col.f16.f16.f16.f16 {r, r}, {r, r}, {r, r}, {r, r}, r, 0",
            "sparse",
        ),
    ],
)
def test_unsupported_products_are_refused_by_name(check, instruction, reason):
    text = f".version 8.5\n.target sm_90a\n.address_size 64\n.entry k() {{\n.reg .b32 r;\n{instruction};\nret;\n}}\n"
    run = check(text, "--launch", "k<<<1, 128>>>()", name="k.ptx")
    assert run.status == 2
    assert reason in run.stderr
    assert "k.ptx:6" in run.stderr
