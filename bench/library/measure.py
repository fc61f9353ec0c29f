"""Times the library beside its peers on one GPU, in one run, and checks its results against PyTorch's in float64.

Needs PyTorch, CuPy and JAX. report.py turns the output into a table and a chart.
"""

import argparse
import csv
import os
import random
import statistics
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"

import cupy
import cupy.cublas
import jax
import jax.numpy as jnp
import torch
import warpwise
from cases import PEERS, SIZES, Case, Operand, draw_cases, read_table

jax.config.update("jax_enable_x64", True)

DTYPES = {
    "u8": torch.uint8,
    "f16": torch.float16,
    "bf16": torch.bfloat16,
    "i32": torch.int32,
    "f32": torch.float32,
    "i64": torch.int64,
    "f64": torch.float64,
}
TOLERANCES = {"f16": 1e-3, "bf16": 8e-3, "f32": 1e-4, "f64": 1e-12}
FILLER_BYTES = 256 << 20
JAX_SMALLEST_BYTES = 2e8  # below this, a host clock would time JAX's dispatch and its cache hits
Call = Callable[[], Any]


def middle_mean(values: list[float]) -> float:
    quarter = len(values) // 4
    return statistics.fmean(sorted(values)[quarter : len(values) - quarter])


def time_on_device(calls: dict[str, Call]) -> dict[str, float]:
    """Microseconds from a cold L2 cache. The contenders take turns, and slow ones get fewer."""
    filler = torch.empty(FILLER_BYTES, dtype=torch.uint8, device="cuda")

    def run(call: Call) -> tuple[Any, Any]:
        start, stop = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
        # At least twice, to keep the host ahead. Short times have two modes, which follow the number of launches.
        for _ in range(random.randint(2, 5)):
            filler.zero_()
        start.record()
        call()
        stop.record()
        return start, stop

    def milliseconds(events: tuple[Any, Any]) -> float:
        events[1].synchronize()
        return events[0].elapsed_time(events[1])

    for call in calls.values():
        call()
    rounds = {name: min(200, 1 + int(5 / milliseconds(run(call)))) for name, call in calls.items()}
    runs = [(name, run(calls[name])) for turn in range(max(rounds.values())) for name in calls if turn < rounds[name]]
    return {name: 1e3 * middle_mean([milliseconds(e) for other, e in runs if other == name]) for name in calls}


def time_jax(function: Callable[..., Any], arrays: list[Any]) -> float:
    """JAX works in a stream of its own, so this is the best mean of ten queued calls on the host's clock."""
    compiled, arguments = jax.jit(function), [jnp.from_dlpack(array) for array in arrays]
    compiled(*arguments).block_until_ready()
    means = []
    for _ in range(3):
        start = time.perf_counter()
        for _ in range(10):
            result = compiled(*arguments)
        result.block_until_ready()
        means.append((time.perf_counter() - start) * 1e5)
    return min(means)


def view(operand: Operand, array: Any) -> Any:
    part = array[operand.slices]
    return part.permute(operand.order) if isinstance(part, torch.Tensor) else part.transpose(operand.order)


def evaluate(library: Any, case: Case, *inputs: Any, **out: Any) -> Any:
    """The case's operation in a library that follows NumPy."""
    if case.op == "recurrence":
        return jax.lax.associative_scan(lambda p, q: (p[0] * q[0], q[0] * p[1] + q[1]), inputs, axis=case.axis)[1]
    if case.op == "copy":
        return out["out"].__setitem__(..., inputs[0]) if out else inputs[0]
    if case.op == "add":
        return library.add(*inputs, **out)
    return getattr(library, case.op)(inputs[0], case.axis, dtype=inputs[0].dtype, **out)


def exact_result(case: Case, inputs: list[Any]) -> Any:
    """Scans along the last axis, since PyTorch takes seconds down a few long columns."""
    wide = [array.double() if array.is_floating_point() else array for array in inputs]
    if case.op == "cumsum":
        lines = wide[0].movedim(case.axis, -1).contiguous()
        return lines.cumsum(-1, dtype=lines.dtype).movedim(-1, case.axis)
    if case.op != "recurrence":
        return evaluate(torch, case, *wide)
    a, y = (array.movedim(case.axis, 0).clone() for array in wide)
    for distance in (1 << bit for bit in range(len(y).bit_length())):
        y[distance:] += a[distance:] * y[:-distance]
        a[distance:] = a[distance:] * a[:-distance]
    return y.movedim(0, case.axis)


def make_array(operand: Operand, dtype: Any) -> Any:
    if dtype.is_floating_point:
        return torch.randn(operand.shape, dtype=dtype, device="cuda")
    return torch.randint(0, 100, operand.shape, dtype=dtype, device="cuda")


def peer_calls(case: Case, arrays: list[Any], inputs: list[Any], out: Any, compiles: bool) -> dict[str, Call]:
    if case.op == "recurrence":  # only JAX has one
        return {}
    calls: dict[str, Call] = {"torch": lambda: evaluate(torch, case, *inputs, out=out)}
    if case.dtype != "bf16":
        cupy_out = cupy.from_dlpack(out)
        views = [view(operand, cupy.from_dlpack(array)) for operand, array in zip(case.inputs(), arrays)]
        calls["cupy"] = lambda: evaluate(cupy, case, *views, out=cupy_out)
    if case.op == "copy" and case.dtype in ("f32", "f64") and out.dim() == 2 and inputs[0].T.is_contiguous():
        calls["geam"] = lambda: cupy.cublas.geam("N", "N", 1.0, views[0], 0.0, views[0], out=cupy_out)
    if compiles:
        torch.compiler.reset()
        compiled = torch.compile(lambda *xs: evaluate(torch, case, *xs).contiguous(), dynamic=False)
        calls["compile"] = lambda: compiled(*inputs)
    return calls


def measure(case: Case, peers: bool, compiles: bool) -> dict[str, Any]:
    operands = case.inputs()
    arrays = [make_array(operand, DTYPES[case.dtype]) for operand in operands]
    if case.op == "recurrence":
        arrays[0].sigmoid_()
    inputs = list(map(view, operands, arrays))
    exact = exact_result(case, inputs)
    out = torch.full(exact.shape, 77, dtype=inputs[0].dtype, device="cuda")
    function, axes = getattr(warpwise, case.op), [] if case.op in ("add", "copy") else [case.axis]
    function(*inputs, *axes, out=out)
    error = float((out - exact).double().norm() / exact.double().norm())
    if not error <= TOLERANCES.get(case.dtype, 0):
        raise SystemExit(f"wrong result for {case}: relative error {error:.3g}")

    moved = out.nbytes + sum(operand.bytes_read(SIZES[case.dtype]) for operand in operands)
    source = torch.randint(0, 255, (moved // 2,), dtype=torch.uint8, device="cuda")
    target = torch.empty_like(source)
    calls: dict[str, Call] = {
        "copy": lambda: target.copy_(source),
        "warpwise": lambda: function(*inputs, *axes, out=out),
    }
    times = time_on_device(calls | (peer_calls(case, arrays, inputs, out, compiles) if peers else {}))
    if peers and moved > JAX_SMALLEST_BYTES:
        times["jax"] = time_jax(lambda *xs: evaluate(jnp, case, *map(view, operands, xs)), arrays)
    return vars(case) | {"bytes": moved, "error": f"{error:.2g}"} | {name: f"{t:.2f}" for name, t in times.items()}


def print_host_times() -> None:
    a, b, out = (torch.ones(128, 128, device="cuda") for _ in range(3))
    transposed = b.T
    calls: dict[str, Call] = {
        "torch.add(a, b, out=out)": lambda: torch.add(a, b, out=out),
        "warpwise.add(a, b, out=out)": lambda: warpwise.add(a, b, out=out),
        "warpwise.copy(a.T, out=out)": lambda: warpwise.copy(transposed, out=out),
        "torch.add(a, b)": lambda: torch.add(a, b),
        "warpwise.add(a, b)": lambda: warpwise.add(a, b),
        "warpwise.copy(a.T)": lambda: warpwise.copy(transposed),
    }
    means: dict[str, list[float]] = {name: [] for name in calls}
    for _ in range(101):
        for name, call in calls.items():
            torch.cuda.synchronize()
            start = time.perf_counter()
            for _ in range(100):
                call()
            means[name].append((time.perf_counter() - start) * 1e4)
    for name in calls:
        print(f"{name:30}{statistics.median(means[name]):6.2f} us on the host")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, help="the tab-separated file to write")
    parser.add_argument("--random", type=int, default=10, metavar="N", help="random cases for each operation")
    parser.add_argument("--seed", type=int, default=int(time.time()))
    parser.add_argument("--compile", action="store_true", help="also time torch.compile on the fixed cases")
    parser.add_argument("--no-peers", action="store_true")
    options = parser.parse_args()

    print(f"{torch.cuda.get_device_name()}, seed {options.seed}")
    print_host_times()
    sets = {
        "fixed": read_table(Path(__file__).with_name("table.tsv")),
        "random": draw_cases(options.random, options.seed),
    }
    fields = ["set", "op", "dtype", "operands", "axis", "bytes", "error", "copy", "warpwise", *PEERS]
    with options.results.open("w", newline="", buffering=1) as file:
        writer = csv.DictWriter(file, fields, delimiter="\t")
        writer.writeheader()
        for name, cases in sets.items():
            for case in cases:
                writer.writerow(
                    {"set": name} | measure(case, not options.no_peers, options.compile and name == "fixed")
                )
                cupy.get_default_memory_pool().free_all_blocks()
                torch.cuda.empty_cache()


if __name__ == "__main__":
    main()
