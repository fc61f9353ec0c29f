"""The engine: what it computes, which faults it finds, and where it stays quiet."""

import pathlib
import re

import pytest

PROGRAMS = pathlib.Path(__file__).parent / "programs" / "engine"


def marked_faults():
    """{kernel: (rule, the lines that it may be reported on)}, from the comments in faults.cu."""
    marks, kernel = {}, None
    for number, line in enumerate((PROGRAMS / "faults.cu").read_text().splitlines(), 1):
        if found := re.match(r"__global__ void (\w+)", line):
            kernel = found[1]
        if kernel and (found := re.search(r"; +// ([a-z-]+)$", line)):
            marks.setdefault(kernel, (found[1], set()))[1].add(number)
    return marks


@pytest.fixture(scope="module")
def faults(check):
    return check(PROGRAMS / "faults.cu")


@pytest.mark.parametrize("kernel", marked_faults())
def test_finds_the_fault_and_nothing_else(faults, kernel):
    rule, lines = marked_faults()[kernel]
    found = {(error["rule"], error["line"]) for error in faults.errors if error["kernel"] == kernel}
    assert found and found <= {(rule, line) for line in lines}


@pytest.mark.parametrize("name", ["calls", "cooperation", "idioms"])
def test_correct_programs_compute_their_results_without_a_fault(check, name):
    source = PROGRAMS / f"{name}.cu"
    result = check(source)
    verdicts = [line for line in result.stdout.splitlines() if not line.startswith("block ")]
    assert verdicts == [f"{case} ok" for case in re.findall(r'expect\(\s*"([^"]+)"', source.read_text())]
    assert (result.status, result.errors) == (0, [])
    if name == "idioms":
        assert {finding["kernel"] for finding in result.findings if finding["rule"] == "race"} == {
            "reduce_with_volatile"
        }, "counting on lockstep is a warning"
    if name == "calls":
        printed = [f"block {block}: ab   | 1.50|1099511627776|z|0xff|   7|1|100%" for block in range(2)]
        assert result.stdout.splitlines()[-2:] == printed


@pytest.fixture(scope="module")
def kernels(check):
    def run(*launches, options=()):
        return check(PROGRAMS / "kernels.cu", *(word for text in launches for word in ("--launch", text)), *options)

    return run


def test_lanes_meet_again_after_branches_and_loops(kernels):
    result = kernels("ragged<<<1, 32>>>(int[32], int[64])")
    requests = {row["array"]: row["requests"] for row in result.accesses("ragged", op="store")}
    assert requests == {"after": 1, "inside": 31}


def test_a_spin_that_nothing_can_end_is_a_deadlock(kernels, line_of):
    result = kernels("waits_for_nobody<<<3000, 64>>>(int[1] = 0)")
    assert result.status == 1
    assert [(error["rule"], error["line"]) for error in result.errors] == [
        ("deadlock", line_of(PROGRAMS / "kernels.cu", "spin"))
    ]


def test_barriers_that_wait_for_each_other_are_a_deadlock(kernels, line_of):
    result = kernels("crossed_barriers<<<1, 64>>>()")
    assert [error["rule"] for error in result.errors] == ["deadlock"]
    assert all(f"{line_of(PROGRAMS / 'kernels.cu', name)} |" in result.stderr for name in ("one", "other"))


def test_the_budget_ends_a_runaway_loop(kernels, line_of):
    result = kernels("runaway<<<2, 32>>>(int[32])", options=["--max-instructions", "1000000"])
    assert result.status == 2
    assert f"kernels.cu:{line_of(PROGRAMS / 'kernels.cu', 'forever')}" in result.stderr


def test_endless_recursion_is_a_trap(kernels):
    result = kernels("bottomless<<<1, 32>>>(int[32])")
    assert [error["rule"] for error in result.errors] == ["trap"]


def test_the_report_does_not_depend_on_the_number_of_workers(kernels):
    launch = "messy<<<(40, 9), (24, 5)>>>(int[43200], int[40000])"
    one, many = (kernels(launch, options=["--threads", count]).report for count in ("1", "7"))
    assert {"out-of-bounds", "race", "uninitialized"} <= {finding["rule"] for finding in one["findings"]}
    assert one == many


def test_only_launches_that_change_nothing_are_skipped(check):
    result = check(PROGRAMS / "repeats.cu")
    assert (
        result.stdout.splitlines()
        == [
            f"{case} ok"
            for case in ("in place", "new input", "overwritten output", "managed input", "through a pointer")
        ]
        + ["again"] * 3
    )
    assert result.status == 0
