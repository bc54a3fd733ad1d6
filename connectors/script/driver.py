"""Runs cells for rowmill. The type language in process.go describes the requests."""

import ast
import importlib
import linecache
import os
import sys
import traceback
import types
import warnings
from pathlib import Path
from typing import Any


class Refusal(Exception):
    """A fault that is not the cell's own, and so has no traceback."""


def need(package: str) -> Any:
    try:
        return importlib.import_module(package)
    except ImportError:
        raise Refusal(f"frames need the Python package {package}; run: {sys.executable} -m pip install {package}") from None


def load(path: Path, library: str) -> Any:
    pa = need("pyarrow")
    table = pa.ipc.open_stream(pa.memory_map(str(path))).read_all()
    if library == "pyarrow":
        return table
    if library == "polars":
        return need("polars").from_arrow(table)
    if library not in ("", "pandas"):
        raise Refusal(f"a frame can be pandas, polars or pyarrow, not {library!r}")
    # NumPy's types would turn integers with a null into floats.
    return table.to_pandas(types_mapper=need("pandas").ArrowDtype)


def as_arrow(name: str, value: Any) -> Any:
    pa = need("pyarrow")
    library, kind = type(value).__module__.partition(".")[0], type(value).__name__
    if library in ("pandas", "polars") and kind == "Series":
        value = value.to_frame()
    if library == "polars":
        return value.lazy().collect().to_arrow()
    if library == "pandas":
        if value.index.nlevels > 1 or value.index.name is not None:
            value = value.reset_index()
        elif value.index.dtype.kind not in "iu" and "row_names" not in value.columns:
            value = value.rename_axis("row_names").reset_index()
        columns = list(value.items())
    elif isinstance(value, dict):
        columns = list(value.items())
    elif hasattr(value, "__arrow_c_stream__"):
        return pa.table(value)
    else:
        raise Refusal(f"{name} is a {kind}, not a data frame or a dict of columns")
    arrays = []
    for column, values in columns:
        if isinstance(values, (str, bytes)):
            raise Refusal(f"the column {column!r} of {name} is one value, not a list of them")
        if type(getattr(values, "dtype", None)).__name__ == "PeriodDtype":
            values = values.astype("string")  # Arrow would give the number of periods since 1970
        try:
            arrays.append(pa.array(values))
        except (pa.ArrowException, OverflowError, TypeError) as error:
            raise Refusal(f"the column {column!r} of {name} cannot be fetched: {error}") from None
    return pa.table(arrays, names=[str(column) for column, _ in columns])


def save(name: str, variables: dict[str, Any], path: Path) -> None:
    if name not in variables:
        raise Refusal(f"the code left no variable {name}")
    table = as_arrow(name, variables[name])
    if len(set(table.column_names)) < table.num_columns:
        raise Refusal(f"{name} has two columns of one name: {table.column_names}")
    ipc = need("pyarrow").ipc
    with ipc.new_file(str(path), table.schema, options=ipc.IpcWriteOptions(unify_dictionaries=True)) as writer:
        writer.write_table(table, max_chunksize=65536)


def execute(code: str, label: str, variables: dict[str, Any]) -> Any:
    """Runs the code, and returns the value of its last line if that is an expression."""
    linecache.cache[label] = (len(code), None, code.splitlines(keepends=True), label)
    tree = ast.parse(code, label)
    last = tree.body[-1] if tree.body else None
    if not isinstance(last, ast.Expr):
        exec(compile(tree, label, "exec"), variables)
        return None
    exec(compile(ast.Module(tree.body[:-1], []), label, "exec"), variables)
    value = eval(compile(ast.Expression(last.value), label, "eval"), variables)
    return None if code.rstrip().endswith(";") else value


def show(value: Any, request: Path) -> None:
    drawn = value[0] if isinstance(value, list) and value else value
    if value is None or type(drawn).__module__.startswith("matplotlib."):
        return
    (request / "text").write_text(repr(value), errors="replace")
    if hasattr(type(value), "_repr_html_"):
        (request / "html").write_text(value._repr_html_() or "", errors="replace")


def save_plots(request: Path) -> None:
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        try:
            for n, figure in enumerate(pyplot.get_fignums(), 1):
                pyplot.figure(figure).savefig(request / f"plot{n:03}.png", bbox_inches="tight")
        finally:
            pyplot.close("all")


def explain(error: BaseException) -> str:
    if isinstance(error, Refusal):
        return str(error)
    report = traceback.TracebackException.from_exception(error)
    report.stack[:] = [] if isinstance(error, SyntaxError) else [frame for frame in report.stack if frame.filename != __file__]
    text = "".join(report.format())
    if isinstance(error, ModuleNotFoundError) and error.name:
        text += f"To install it, run: {sys.executable} -m pip install {error.name.partition('.')[0]}"
    return text


def serve(request: Path, variables: dict[str, Any]) -> None:
    label, library = (request / "label").read_text().splitlines()
    for n, name in enumerate((request / "inputs").read_text().splitlines(), 1):
        variables[name] = load(request / f"in{n}", library)
    try:
        value = execute((request / "code").read_text(), label, variables)
    finally:
        save_plots(request)
    show(value, request)
    for n, name in enumerate((request / "outputs").read_text().splitlines(), 1):
        save(name, variables, request / f"out{n}")


def main() -> None:
    marker = sys.argv.pop().encode()
    # The cells get an empty input, and cannot take the driver's streams away by redirecting their own.
    requests, streams = os.fdopen(os.dup(0)), [os.dup(1), os.dup(2)]
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    sys.path[0] = ""
    sys.modules["rowmill_driver"], sys.modules["__main__"] = sys.modules["__main__"], types.ModuleType("__main__")
    warnings.filterwarnings("ignore", message=".*non-interactive, and thus cannot be shown")
    for line in requests:
        request = Path(line.rstrip("\n"))
        try:
            serve(request, vars(sys.modules["__main__"]))
        except BaseException as error:
            (request / "error").write_text(explain(error), errors="replace")
        for stream in streams:
            os.write(stream, marker)


if __name__ == "__main__":
    main()
