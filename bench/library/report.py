"""Prints measure.py's results as Markdown tables, and draws them. The chart needs Matplotlib."""

import argparse
import csv
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean

from cases import OPERATIONS, PEERS


@dataclass
class Result:
    fields: dict[str, str]

    def share(self, contender: str) -> float:
        """Of the device copy's speed, in percent."""
        return 100 * float(self.fields["copy"]) / float(self.fields[contender])

    def best_peer(self) -> str | None:
        return max((peer for peer in PEERS if self.fields[peer]), key=self.share, default=None)


def select(results: list[Result], **wanted: str) -> list[Result]:
    return [result for result in results if wanted.items() <= result.fields.items()]


def peer_shares(results: list[Result]) -> list[float]:
    return [result.share(peer) for result in results if (peer := result.best_peer())]


def print_table(heading: list[str], rows: list[list[str]]) -> None:
    for cells in (heading, ["---"] * len(heading), *rows):
        print("| " + " | ".join(cells) + " |")
    print()


def summarise(results: list[Result]) -> list[str]:
    ours, peers = [result.share("warpwise") for result in results], peer_shares(results)
    if not ours:
        return ["-"] * 3
    return [f"{geometric_mean(ours):.1f}%", f"{min(ours):.0f}%", f"{geometric_mean(peers):.0f}%" if peers else "-"]


def describe(result: Result) -> list[str]:
    fields, peer = result.fields, result.best_peer()
    times = [f"{float(fields[name]):.1f}" for name in ("copy", "warpwise")]
    rival = f"{float(fields[peer]):.1f} ({PEERS[peer]})" if peer else "-"
    return [fields["op"], fields["dtype"], f"`{fields['operands']}`", *times, f"{result.share('warpwise'):.0f}%", rival]


def draw(results: list[Result], path: Path) -> None:
    from matplotlib import pyplot

    figure, axes = pyplot.subplots(figsize=(8, 3.6), layout="constrained")
    for row, op in enumerate(OPERATIONS):
        cases = select(results, op=op)
        for shares, offset, color, label in (
            ([result.share("warpwise") for result in cases], -0.14, "#1f6fb4", "warpwise"),
            (peer_shares(cases), 0.14, "#d9822b", "fastest peer for that case"),
        ):
            heights = [row + offset] * len(shares)
            axes.scatter(shares, heights, s=24, color=color, alpha=0.6, linewidths=0, label=None if row else label)
    axes.axvline(100, color="gray", linewidth=0.8, zorder=0)
    axes.set(xlim=(0, None), xlabel="speed, as a percentage of a device copy of as many bytes (one dot for each case)")
    axes.set_yticks(range(len(OPERATIONS)), OPERATIONS)
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper left", ncols=2, frameon=False)
    figure.savefig(path, dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path)
    parser.add_argument("--chart", type=Path, help="the image to write")
    options = parser.parse_args()
    with options.results.open(newline="") as file:
        results = [Result(row) for row in csv.DictReader(file, delimiter="\t")]

    print_table(
        ["operation", "fixed: mean", "worst", "fastest peer", "random: mean", "worst", "fastest peer"],
        [
            [op, *(cell for name in ("fixed", "random") for cell in summarise(select(results, op=op, set=name)))]
            for op in OPERATIONS
        ],
    )
    heading = ["operation", "type", "inputs", "device copy", "warpwise", "share", "fastest peer"]
    print_table(heading, [describe(result) for result in select(results, set="fixed")])
    if options.chart:
        draw(results, options.chart)


if __name__ == "__main__":
    main()
