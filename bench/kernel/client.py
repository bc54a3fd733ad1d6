"""Times a kernel through jupyter_client. Start-up and round trips are medians."""

import json
import statistics
import subprocess
import sys
import time
from typing import Any

import psutil
from jupyter_client.manager import KernelManager
from zmq.constants import RECONNECT_IVL
from zmq.sugar.context import Context

STARTS, CELLS = 7, 300
GLUE = {
    "rowmill": 'label := fmt.Sprintf("run %d", {n})\nsize := len(label) + {n}\nsize * 2',
    "python3": 'label = "run %d" % {n}\nsize = len(label) + {n}\nsize * 2',
}


def report(name: str, seconds: float, answer: float, manager: Any) -> None:
    memory = psutil.Process(manager.provisioner.pid).memory_info().rss / 2**20
    print(json.dumps({"name": name, "seconds": seconds, "peak_mb": memory, "answer": [answer]}), flush=True)


def execute(client: Any, code: str) -> str:
    """Returns a cell's text once both its reply and its idle status are in.

    It reads the channels itself: execute_interactive runs an event loop for each call, which would be timed too.
    """
    request, text = client.execute(code), ""
    while True:
        message = client.iopub_channel.get_msg(timeout=600)
        content = message["content"]
        if message["parent_header"].get("msg_id") != request:
            continue
        if content.get("execution_state") == "idle":
            break
        text += content.get("text") or content.get("data", {}).get("text/plain", "")
    reply = client.shell_channel.get_msg(timeout=600)["content"]
    if reply["status"] != "ok":
        raise RuntimeError(reply)
    return text


def main(kernel: str, loop: str = "", loop_runs: str = "0") -> None:
    # By default ZeroMQ waits 100 to 200 ms before it tries a closed port again, which would be timed in place of a quick start.
    context = Context()
    context.setsockopt(RECONNECT_IVL, 2)
    ready: list[float] = []
    first: list[float] = []
    for run in range(STARTS):
        manager = KernelManager(kernel_name=kernel)
        start = time.perf_counter()
        manager.start_kernel(stderr=subprocess.DEVNULL)
        client = manager.client(context=context)
        try:
            client.start_channels(hb=False)
            client.kernel_info(reply=True, timeout=60)
            ready.append(time.perf_counter() - start)
            client.get_iopub_msg(timeout=60)
            answer = float(execute(client, GLUE[kernel].format(n=0)))
            first.append(time.perf_counter() - start)
            if run == STARTS - 1:
                report("start-up", statistics.median(ready), 0, manager)
                report("start-up and first cell", statistics.median(first), answer, manager)
                time_cells(manager, client, GLUE[kernel])
                if loop:
                    inside, seconds = min(
                        (execute(client, loop).split() for _ in range(int(loop_runs))), key=lambda r: float(r[1])
                    )
                    report("native loop", float(seconds), float(inside), manager)
        finally:
            client.stop_channels()
            manager.shutdown_kernel()


def time_cells(manager: Any, client: Any, cell: str) -> None:
    """Every cell differs, so that no cache can answer."""
    times, total = [], 0.0
    for n in range(1, CELLS + 1):
        start = time.perf_counter()
        total += float(execute(client, cell.format(n=n)))
        times.append(time.perf_counter() - start)
    report("glue cell", statistics.median(times), total, manager)


if __name__ == "__main__":
    main(*sys.argv[1:])
