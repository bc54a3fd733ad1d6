"""Times cells through Jupyter's client: cells.py SUITE ENGINE ROWMILL. The other routes check the same cases' answers."""

import json
import sys
import time
from pathlib import Path

import psutil
from jupyter_client.kernelspec import KernelSpec
from jupyter_client.manager import KernelManager

suite, engine, rowmill = json.loads(sys.argv[1]), sys.argv[2], sys.argv[3]
manager = KernelManager()
if engine == "rowmill":
    manager._kernel_spec = KernelSpec(argv=[rowmill, "kernel", "-f", "{connection_file}"], interrupt_mode="message")
    setup = "\n".join(f'{name} := files.Read(ctx, "{name}.parquet").Cache(ctx)' for name in suite["Tables"] or [])
else:
    manager._kernel_spec = KernelSpec(argv=[sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"])
    folder = str(Path(__file__).parent)
    setup = f"import sys; sys.argv[1:] = [{sys.argv[1]!r}]; sys.path.append({folder!r})\nfrom peer_{engine} import *"


def cell(case: dict[str, str]) -> str:
    if engine == "rowmill":
        return "%%sql\n" + case["SQL"]
    if engine == "duckdb":
        return f"db.sql({case['DuckSQL'] or case['SQL']!r})"
    return f"asked[{case['Name']!r}]().collect(engine='in-memory')"


def took(code: str) -> float:
    start = time.perf_counter()
    reply = client.execute_interactive(code, store_history=False, output_hook=lambda _: None, timeout=60)["content"]
    if reply["status"] != "ok":
        raise RuntimeError(reply)
    return time.perf_counter() - start


manager.start_kernel()
client = manager.client()
try:
    client.start_channels(hb=False)
    client.wait_for_ready(60)
    took(setup)
    for case in suite["Cases"]:
        seconds = min(took(cell(case)) for _ in range(suite["Runs"] // 10))
        memory = psutil.Process(manager.provisioner.pid).memory_info().rss / 2**20
        print(json.dumps({"name": case["Name"], "seconds": seconds, "peak_mb": memory}), flush=True)
finally:
    client.stop_channels()
    manager.shutdown_kernel(now=True)
