"""The benchmark's cases: a fixed table, and seeded random ones of the same kinds.

An operand is written as its shape, then perhaps a slice, then perhaps an order of axes: `4x5` is a row-major array,
`4x5[:,1:]` a slice of it, and `4x5:1,0` its transpose. Outputs are row-major.
"""

import csv
import math
import random
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

OPERATIONS = ["add", "copy", "sum", "cumsum", "recurrence"]
PEERS = {"torch": "PyTorch", "cupy": "CuPy", "geam": "cuBLAS", "jax": "JAX", "compile": "torch.compile"}
SIZES = {"u8": 1, "f16": 2, "bf16": 2, "i32": 4, "f32": 4, "i64": 8, "f64": 8}
FLOATS = ["f16", "bf16", "f32", "f32", "f64"]
DRAM_PIECE = 64


@dataclass(frozen=True)
class Operand:
    shape: tuple[int, ...]
    slices: tuple[slice, ...]
    order: tuple[int, ...]

    @staticmethod
    def parse(text: str) -> "Operand":
        match = re.fullmatch(r"([\dx]+)(?:\[(.*)\])?(?::([\d,]+))?", text)
        if not match:
            raise ValueError(f"cannot read the operand {text!r}")
        shape = tuple(map(int, match[1].split("x")))
        bounds = [part.split(":") for part in match[2].split(",")] if match[2] else []
        slices = tuple(slice(*(int(bound) if bound else None for bound in part)) for part in bounds)
        return Operand(shape, slices, tuple(map(int, match[3].split(","))) if match[3] else tuple(range(len(shape))))

    def bytes_read(self, size: int) -> int:
        """The elements' bytes, and those of gaps that are too short for DRAM to skip."""
        slices = self.slices + (slice(None),) * (len(self.shape) - len(self.slices))
        *outer, inner = (range(extent)[part] for extent, part in zip(self.shape, slices))
        return math.prod(map(len, outer)) * len(inner) * min(abs(inner.step) * size, DRAM_PIECE)


@dataclass(frozen=True)
class Case:
    op: str
    dtype: str
    operands: str
    axis: int = 0

    def inputs(self) -> list[Operand]:
        return [Operand.parse(text) for text in self.operands.split()]


def read_table(path: Path) -> list[Case]:
    with path.open(newline="") as file:
        rows = csv.DictReader(file, delimiter="\t")
        return [Case(row["op"], row["dtype"], row["operands"], int(row.get("axis", 0))) for row in rows]


def draw_shape(rng: random.Random, rank: int, elements: float) -> list[int]:
    """Extents of very different lengths, about half of them multiples of 8."""
    weights = [rng.uniform(0.1, 1) for _ in range(rank)]
    shape = [max(2, round(elements ** (weight / sum(weights)))) for weight in weights]
    return [extent // 8 * 8 if extent > 16 and rng.random() < 0.5 else extent for extent in shape]


def plain(shape: list[int]) -> str:
    return "x".join(map(str, shape))


def permuted(rng: random.Random, shape: list[int]) -> str:
    order = list(range(len(shape)))
    while len(order) > 1 and order == sorted(order):
        rng.shuffle(order)
    return plain([shape[order.index(axis)] for axis in range(len(shape))]) + ":" + ",".join(map(str, order))


def sliced(rng: random.Random, shape: list[int]) -> str:
    """Trims a few elements off the long axes, where the gaps add no traffic to speak of."""
    margins = [rng.randint(1, 3) if extent > 500 else 0 for extent in shape]
    return plain([e + m for e, m in zip(shape, margins)]) + "[" + ",".join(f"{m}:" for m in margins) + "]"


def broadcast(rng: random.Random, shape: list[int]) -> str:
    repeated = rng.sample(range(len(shape)), rng.randint(1, max(1, len(shape) - 1)))
    return plain([1 if axis in repeated else extent for axis, extent in enumerate(shape)])


def draw_case(rng: random.Random, op: str) -> Case:
    dtype = rng.choice({"copy": list(SIZES), "add": list(SIZES), "recurrence": FLOATS}.get(op, [*FLOATS, "i32", "i64"]))
    ranks = {"copy": [2, 2, 3, 3, 4, 5, 6], "add": [1, 2, 2, 2, 3, 4]}.get(op, [1, 2, 2, 2, 2, 3])
    shape = draw_shape(rng, rng.choice(ranks), rng.uniform(1.5e8, 4e8) / SIZES[dtype])

    def draw(*forms: Callable[[random.Random, list[int]], str] | None) -> str:
        form = rng.choice(forms)
        return form(rng, shape) if form else plain(shape)

    if op == "copy":
        return Case(op, dtype, draw(permuted, permuted, permuted, permuted, sliced))
    if op == "add":
        return Case(op, dtype, f"{draw(None, None, permuted, sliced)} {draw(permuted, permuted, sliced, broadcast)}")
    operands = f"{plain(shape)} {plain(shape)}" if op == "recurrence" else draw(None, None, None, permuted, sliced)
    return Case(op, dtype, operands, rng.choice([0, rng.randrange(len(shape))]))


def draw_cases(count: int, seed: int) -> list[Case]:
    """`count` cases of each operation."""
    rng = random.Random(seed)
    return [draw_case(rng, op) for op in OPERATIONS for _ in range(count)]
