"""Times pyarrow writing an IPC stream to a file and reading it again: pyarrow_alone.py STREAM RUNS."""

import os
import sys

import peer
import pyarrow as pa
import pyarrow.compute as pc

table = pa.ipc.open_stream(pa.OSFile(sys.argv[1])).read_all()
copy = sys.argv[1] + ".copy"


def trip() -> pa.Table:
    with pa.ipc.new_stream(copy, table.schema) as writer:
        writer.write_table(table)
    back = pa.ipc.open_stream(pa.OSFile(copy)).read_all()
    os.remove(copy)
    return back


peer.report("trip", int(sys.argv[2]), trip, lambda back: [pc.sum(back["id"]).as_py() + pc.count(back["score"]).as_py()])
