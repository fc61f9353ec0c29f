"""Faults in texture and surface accesses. Their values are held to the GPU's in test_instructions.py."""

import pathlib

import pytest

SOURCE = pathlib.Path(__file__).parent / "programs" / "texture_faults.cu"


@pytest.fixture(scope="module")
def run(check):
    return check(SOURCE, "--quiet")


def test_each_lane_reads_its_own_texture_and_past_the_end_is_zero(run):
    assert run.stdout.split() == ["1", "-1", "3", "-3", "0", "-5"]
    assert [error for error in run.errors if error["kernel"] == "alternate"] == []


@pytest.mark.parametrize(
    ("kernel", "rule", "comment"),
    [
        ("from_freed", "use-after-free", "freed"),
        ("never_created", "out-of-bounds", "no object"),
        ("past_the_row", "out-of-bounds", "trap"),
    ],
)
def test_faults_are_reported_on_their_lines(run, line_of, kernel, rule, comment):
    found = [(error["rule"], error["line"]) for error in run.errors if error["kernel"] == kernel]
    assert found == [(rule, line_of(SOURCE, comment))]
