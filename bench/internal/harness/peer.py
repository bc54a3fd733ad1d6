"""The Python side of the benchmarks: times a peer in the way that harness.Best times rowmill."""

import contextlib
import gc
import json
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

Result = TypeVar("Result")


def peak_mb() -> float:
    """Returns this process's peak resident memory, or 0 where the system does not tell."""
    with contextlib.suppress(OSError):
        return float(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) / 1024
    return 0


def report(
    name: str,
    runs: int,
    run: Callable[[], Result] | Sequence[Callable[[], Result]],
    answer: Callable[[Result], Sequence[float]],
) -> None:
    """Prints the quickest of the runs, its way's peak memory and its answer, for harness.Gather.

    Given several ways to run, it tries each, and spends the remaining runs on the quickest.
    """
    ways = [run] if callable(run) else list(run)
    trial = 1 + runs // 10 if len(ways) > 1 else runs
    results = [measure(way, trial, answer) for way in ways]
    best = min(range(len(ways)), key=lambda i: results[i][0])
    seconds, peak, summary = results[best]
    if runs > trial:
        seconds = min(seconds, measure(ways[best], runs - trial, lambda _: [])[0])
    print(json.dumps({"name": name, "seconds": seconds, "peak_mb": peak, "answer": summary}), flush=True)


def measure(
    run: Callable[[], Result], runs: int, answer: Callable[[Result], Sequence[float]]
) -> tuple[float, float, list[float]]:
    gc.collect()
    with contextlib.suppress(OSError):
        Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    times: list[float] = []
    held: list[Result] = []
    for _ in range(runs):
        held.clear()
        start = time.perf_counter()
        held.append(run())
        times.append(time.perf_counter() - start)
    return min(times), peak_mb(), list(answer(held[0]))
