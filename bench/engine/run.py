#!/usr/bin/env python3
"""Time the engine, with every check on, beside PoCL, which runs the same kernels as native code and checks nothing.

Needs Debian's pocl-opencl-icd and ocl-icd-opencl-dev.
"""

import argparse
import statistics
import subprocess
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent


def timings(*command: str | Path) -> dict[str, float]:
    output = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    return {name: float(seconds) for name, seconds in map(str.split, output.splitlines())}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", nargs="?", default="", help="only the cases whose names contain this")
    parser.add_argument("--warpwise", type=Path, default=HERE.parents[1] / "build/warpwise")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        peer = Path(scratch, "opencl_side")
        subprocess.run(["cc", "-O2", HERE / "opencl_side.c", "-lOpenCL", "-o", peer], check=True)
        theirs = timings(peer, HERE / "kernels.h", options.name)
    ours = timings(options.warpwise, "check", HERE / "cuda_side.cu", "--gpu", "h100", "--quiet", "--", options.name)

    print(f"{'case':16}{'warpwise ms':>13}{'PoCL ms':>10}{'ratio':>8}")
    for name, seconds in ours.items():
        beside = f"{theirs[name] * 1e3:10.1f}{seconds / theirs[name]:8.1f}" if name in theirs else ""
        print(f"{name:16}{seconds * 1e3:13.1f}{beside}")
    if theirs:
        print(f"{'geometric mean':39}{statistics.geometric_mean(ours[name] / theirs[name] for name in theirs):8.1f}")


if __name__ == "__main__":
    main()
