"""Fixtures that run the built command. WARPWISE names it; the default is build/warpwise."""

import dataclasses
import itertools
import json
import os
import pathlib
import subprocess
import textwrap

import pytest

ROOT = pathlib.Path(__file__).resolve().parent.parent


@dataclasses.dataclass
class Result:
    status: int
    stdout: str
    stderr: str
    report: dict

    @property
    def launches(self):
        """One entry for each launch, with repeats unfolded."""
        return [launch for launch in self.report["launches"] for _ in range(launch["count"])]

    @property
    def findings(self):
        return self.report["findings"]

    @property
    def errors(self):
        return [finding for finding in self.findings if finding["severity"] == "error"]

    def findings_in(self, kernel):
        return [finding for finding in self.findings if finding["kernel"] == kernel]

    def accesses(self, kernel, **wanted):
        """The rows of the kernel's first launch that have the wanted values, such as space="shared"."""
        launch = next(launch for launch in self.report["launches"] if launch["kernel"] == kernel)
        return [row for row in launch["accesses"] if wanted.items() <= row.items()]


@pytest.fixture(scope="session")
def warpwise_path():
    path = pathlib.Path(os.environ.get("WARPWISE", ROOT / "build" / "warpwise")).resolve()
    assert path.exists(), f"{path} is not built; run make"
    return path


@pytest.fixture(scope="session")
def warpwise(warpwise_path, tmp_path_factory):
    """warpwise("exec", "--", "make", cwd=..., env={...}) runs a command for an H100, and reads its JSON report."""
    folder = tmp_path_factory.mktemp("reports")
    numbers = itertools.count()

    def run(command, *arguments, cwd=None, env=None, stdin="", timeout=600):
        report = folder / f"{next(numbers)}.json"
        done = subprocess.run(
            [warpwise_path, command, "--gpu", "h100", "--json", report, *map(str, arguments)],
            cwd=cwd,
            env={**os.environ, "XDG_CACHE_HOME": str(folder), **(env or {})},
            input=stdin,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=timeout,
            check=False,
        )
        parsed = json.loads(report.read_bytes()) if report.exists() else {}
        return Result(done.returncode, done.stdout, done.stderr, parsed)

    return run


@pytest.fixture(scope="session")
def check(warpwise, tmp_path_factory):
    """check(source, *arguments) checks a pathlib.Path, or text that it dedents and saves as `name`."""

    def run(source, *arguments, name="test.cu", **options):
        if not isinstance(source, pathlib.Path):
            folder = tmp_path_factory.mktemp("source")
            (folder / name).write_text(textwrap.dedent(source))
            source, options = name, {"cwd": folder, **options}
        return warpwise("check", source, *arguments, **options)

    return run


@pytest.fixture(scope="session")
def line_of():
    """line_of(path, "name") is the number of the line that ends with the comment `// name`."""

    def find(path, comment):
        lines = path.read_text().splitlines()
        (number,) = [number for number, line in enumerate(lines, 1) if line.endswith(f"// {comment}")]
        return number

    return find
