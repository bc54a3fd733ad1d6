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
    run: Callable[[], Result],
    answer: Callable[[Result], Sequence[float]],
) -> None:
    """Prints the quickest of the runs, their peak memory and the last one's answer, for harness.Gather."""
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
    peak = peak_mb()
    print(json.dumps({"name": name, "seconds": min(times), "peak_mb": peak, "answer": list(answer(held[0]))}), flush=True)
