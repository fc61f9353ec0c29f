"""What each rule says, and when it stays quiet."""

import pathlib

import pytest

WASTE = pathlib.Path(__file__).parent / "command" / "waste.cu"
FAULTS = WASTE.with_name("faults.cu")


@pytest.fixture(scope="module")
def waste(check):
    return check(WASTE, cwd=WASTE.parent)


@pytest.fixture(scope="module")
def faults(check):
    return check(FAULTS, cwd=FAULTS.parent)


def words(finding):
    return "\n".join([finding["message"], *(x["text"] for x in finding["labels"]), *finding["notes"], finding["help"]])


@pytest.mark.parametrize(
    ("kernel", "rule", "phrases"),
    [
        ("strided", "uncoalesced", ["8x", "load from from: 32 sectors a request, 4 would do", "from[8], from[16]"]),
        ("sliced", "uncoalesced", ["threadIdx.x is multiplied by 16", "step by blockDim.x", "store to data"]),
        ("by_columns", "uncoalesced", ["matrix[128]", "swap the roles of x and y"]),
        ("transposed", "uncoalesced", ["this is a transpose"]),
        ("narrow", "uncoalesced", ["the block is 2 wide"]),
        ("fields", "uncoalesced", ["bodies[0].mass, bodies[1].mass", "4 of the 24 bytes of a Body"]),
        ("viewed", "uncoalesced", ["view.data[16]"]),
        ("scattered", "uncoalesced", ["no fixed stride"]),
        ("tiled<32>", "bank-conflict", ["read tile[0][", "], tile[1][", "all in one bank", "from 32 elements to 33"]),
        ("wide_rows", "bank-conflict", ["from 32 elements to 36"]),
        ("halo", "bank-conflict", ["lanes 0 and 30 meet in one bank"]),
        ("alone", "underfilled", ["131 of the h100's 132 SMs", "1 block of 256 threads"]),
    ],
)
def test_waste_is_explained_in_the_users_names(waste, line_of, kernel, rule, phrases):
    (finding,) = waste.findings_in(kernel)
    assert (finding["rule"], finding["severity"], finding["file"]) == (rule, "warning", "waste.cu")
    assert finding["line"] == line_of(WASTE, kernel.split("<")[0])
    for phrase in phrases:
        assert phrase in words(finding)
        assert phrase in waste.stderr


@pytest.mark.parametrize("kernel", ["tiled<33>", "sparse", "broadcast", "shifted", "mostly_fine", "counted", "brief"])
def test_a_good_kernel_gets_one_quiet_line(waste, kernel):
    assert waste.findings_in(kernel) == []
    (line,) = [line for line in waste.stderr.splitlines() if f"{kernel}<<<" in line]
    assert line.endswith("ok")


def test_warnings_do_not_fail_a_check(waste):
    assert (waste.status, waste.errors) == (0, [])


def test_launches_merge_into_one_finding_that_shows_the_worst(waste):
    (finding,) = waste.findings_in("strided")
    assert (finding["launches"], finding["launch"]) == (4, "strided<<<64, 256>>>")
    assert [launch["count"] for launch in waste.report["launches"] if launch["kernel"] == "strided"] == [1, 3]


def test_the_worst_warning_comes_first(waste):
    assert [finding["kernel"] for finding in waste.findings[:2]] == ["alone", "strided"]


def test_the_carets_are_under_the_access(waste):
    lines = waste.stderr.splitlines()
    at = next(i for i, line in enumerate(lines) if line.endswith("// strided"))
    first, last = lines[at + 1].index("^"), lines[at + 1].rindex("^")
    assert lines[at][first : last + 1] == "from[8 * i]"


def test_json_lists_accesses_with_their_first_elements(waste):
    (row,) = waste.accesses("strided", op="load")
    assert (row["array"], row["first_elements"]) == ("from", [0, 8, 16, 24])
    assert (row["requests"], row["sectors"], row["ideal_sectors"]) == (16, 512, 64)


@pytest.mark.parametrize(
    ("kernel", "rule", "phrases"),
    [
        ("overrun", "out-of-bounds", ["values[1000]: 1 element past the end", "thread 232 of block 3", "48 times"]),
        ("underrun", "out-of-bounds", ["from[-2]: 2 elements before the start"]),
        ("swapped", "out-of-bounds", ["the grid's axes are swapped", "64 rows of 128", "a grid of (4, 2)"]),
        ("null_store", "out-of-bounds", ["pointer is null"]),
        ("crooked", "misaligned", ["multiple of 16", "at byte 4"]),
        ("stale", "use-after-free", ["gone after it was freed"]),
        ("unset", "uninitialized", ["table[2][8]", "thread 40"]),
        ("skipped", "barrier", ["only some of the threads", "thread 32 skips it"]),
    ],
)
def test_a_fault_names_its_line_thread_and_element(faults, line_of, kernel, rule, phrases):
    (finding,) = [finding for finding in faults.findings_in(kernel) if finding["rule"] == rule]
    assert (finding["severity"], finding["line"]) == ("error", line_of(FAULTS, kernel))
    for phrase in phrases:
        assert phrase in words(finding)
        assert phrase in faults.stderr


@pytest.mark.parametrize("kernel", ["too_tall", "one_dimensional"])
def test_a_grid_that_is_only_too_large_is_not_called_swapped(faults, kernel):
    (finding,) = [finding for finding in faults.errors if finding["kernel"] == kernel]
    assert finding["rule"] == "out-of-bounds"
    assert "swapped" not in words(finding)


def test_a_race_shows_both_accesses(faults, line_of):
    (finding,) = faults.findings_in("racy")
    assert finding["rule"] == "race"
    assert {x["line"] for x in finding["labels"]} == {line_of(FAULTS, "racy write"), line_of(FAULTS, "racy read")}


def test_faults_in_host_code_name_their_lines(faults, line_of):
    found = {(finding["rule"], finding["line"], finding["launches"]) for finding in faults.errors}
    assert ("invalid-launch", line_of(FAULTS, "refused"), 1) in found
    assert ("out-of-bounds", line_of(FAULTS, "long copy"), 3) in found
    assert ("invalid-free", line_of(FAULTS, "second free"), 1) in found
    assert faults.stdout.startswith("cudaErrorInvalid")
    assert faults.status == 1


@pytest.mark.parametrize(("rule", "kernel"), [("assert", "asserting"), ("trap", "trapping"), ("deadlock", "stuck")])
def test_a_fault_that_ends_the_launch(check, rule, kernel):
    result = check(FAULTS, "--", rule)
    assert "exited with status" not in result.stderr
    assert result.status == 1
    assert (rule, kernel) in [(finding["rule"], finding["kernel"]) for finding in result.errors]
