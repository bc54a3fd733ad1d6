"""Uses JupyterLab in headless Chromium. Arguments: the browser, the folder of notebooks, a folder for screenshots."""

import contextlib
import json
import os
import secrets
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from playwright.sync_api import expect, sync_playwright

PATIENCE = 300
QUIET = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update"]
SETTINGS = {
    "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
    "notebook-extension/tracker": {"windowingMode": "none"},
}


@contextlib.contextmanager
def jupyterlab(root: str) -> Iterator[str]:
    """Serves on a free port of loopback, and yields the address with {} in place of a notebook's name."""
    for plugin, values in SETTINGS.items():
        path = Path(os.environ["JUPYTER_CONFIG_DIR"], "lab/user-settings/@jupyterlab", plugin + ".jupyterlab-settings")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(values))
    token = secrets.token_hex()
    options = [
        *("--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0", f"--ServerApp.root_dir={root}", "--log-level=WARN"),
        *("--LabApp.news_url=None", "--LabApp.extension_manager=readonly", "--LabApp.expose_app_in_browser=True"),
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--ServerApp.jpserver_extensions=jupyter_lsp=False",
    ]
    server = subprocess.Popen(["jupyter-lab", *options], env=os.environ | {"JUPYTER_TOKEN": token})
    try:
        info = Path(os.environ["JUPYTER_RUNTIME_DIR"], f"jpserver-{server.pid}.json")
        deadline = time.monotonic() + PATIENCE
        while not (info.exists() and info.read_text().rstrip().endswith("}")):
            assert server.poll() is None and time.monotonic() < deadline, "JupyterLab did not start"
            time.sleep(0.1)
        yield json.loads(info.read_text())["url"] + "lab/tree/{}?reset&token=" + token
    finally:
        server.terminate()
        server.wait()


class Notebook:
    def __init__(self, page: Any, name: str) -> None:
        self.page = page
        page.wait_for_function("window.jupyterapp?.restored")
        page.evaluate("() => jupyterapp.restored.then(() => jupyterapp.shell.collapseLeft())")
        page.evaluate("path => jupyterapp.commands.execute('docmanager:open', {path}).then(w => w.context.ready)", name)
        page.wait_for_function("jupyterapp.shell.currentWidget?.sessionContext?.session?.kernel?.status === 'idle'")
        self.panel = page.locator(f"[id='{page.evaluate('jupyterapp.shell.currentWidget.id')}']")

    def command(self, name: str) -> None:
        self.page.evaluate("name => jupyterapp.commands.execute(name).then(() => {})", name)

    def run_all(self) -> None:
        self.command("notebook:clear-all-cell-outputs")
        self.command("notebook:run-all-cells")
        expect(self.panel.locator(".jp-InputPrompt", has_text="*")).to_have_count(0)
        errors = self.panel.locator("[data-mime-type='application/vnd.jupyter.stderr']")
        assert errors.count() == 0, errors.all_text_contents()

    def type_in_new_cell(self, text: str) -> Any:
        self.command("notebook:insert-cell-below")
        cell = self.panel.locator(".jp-Cell.jp-mod-active")
        expect(cell.locator(".cm-content")).to_have_text("")
        cell.locator(".cm-content").click()
        self.page.keyboard.insert_text(text)
        return cell


def hover_a_box(notebook: Notebook, pictures: Path) -> None:
    box = notebook.panel.locator(".rowmill-chart .rowmill-mark[title^='hour_utc: 10\\a ']").first
    box.evaluate("mark => mark.closest('.jp-Cell').scrollIntoView({block: 'end'})")
    box.hover()
    tooltip = box.evaluate("mark => getComputedStyle(mark, '::after').content")
    assert "median: 71" in tooltip, tooltip
    box = notebook.panel.locator(".rowmill-chart .rowmill-mark[title^='hour_utc: 12\\a ']").first
    box.hover()
    notebook.page.screenshot(path=pictures / "lab.png")


def complete_a_column(notebook: Notebook) -> None:
    notebook.type_in_new_cell('aircraft := files.CSV(ctx, "data/planes.csv.gz")')
    notebook.command("notebook:run-cell")
    cell = notebook.type_in_new_cell('aircraft.Filter("manuf')
    notebook.page.keyboard.press("Tab")
    choice = notebook.page.locator(".jp-Completer-item", has_text="manufacturer")
    expect(choice.or_(cell.get_by_text("manufacturer")).first).to_be_visible()
    if choice.is_visible():
        choice.click()
    expect(cell.locator(".cm-content")).to_have_text('aircraft.Filter("manufacturer')


def press_stop(notebook: Notebook) -> None:
    cell = notebook.type_in_new_cell('fmt.Println("spin" + "ning"); for {}')
    notebook.page.keyboard.press("Control+Enter")
    expect(cell.locator(".jp-OutputArea")).to_contain_text("spinning")
    notebook.panel.locator("[data-command='notebook:interrupt-kernel']").click()
    expect(cell.locator(".jp-OutputArea")).to_contain_text("Interrupted")
    cell = notebook.type_in_new_cell("len(aircraft.Schema()) * 111")
    notebook.page.keyboard.press("Control+Enter")
    expect(cell.locator(".jp-OutputArea")).to_contain_text("999")


def move_a_slider(notebook: Notebook, pictures: Path) -> None:
    app = notebook.panel.locator(".widget-vbox").first
    expect(app.locator(".widget-output")).to_contain_text("June")
    app.locator(".noUi-handle").first.press("ArrowRight")
    expect(app.locator(".widget-output")).to_contain_text("July")
    app.locator("select").first.select_option("LGA")
    expect(app.locator(".widget-output")).to_contain_text("LGA")
    expect(app.locator(".widget-output .rowmill-chart")).to_have_count(1)
    app.evaluate("app => app.scrollIntoView({block: 'end'})")
    notebook.page.screenshot(path=pictures / "app.png")


def main(chromium: str, root: str, pictures: Path) -> None:
    # Playwright has no timeout for a script in the page. An exception, unlike a kill, also stops the server and the browser.
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    signal.alarm(PATIENCE + 120)
    expect.set_options(timeout=PATIENCE * 1000)
    with jupyterlab(root) as address, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=QUIET, timeout=PATIENCE * 1000)
        page = browser.new_page(viewport={"width": 1180, "height": 820}, device_scale_factor=1.5)
        page.set_default_timeout(PATIENCE * 1000)
        try:
            page.goto(address.format("flights.ipynb"))
            flights = Notebook(page, "flights.ipynb")
            flights.run_all()
            hover_a_box(flights, pictures)
            complete_a_column(flights)
            press_stop(flights)
            dashboard = Notebook(page, "dashboard.ipynb")
            dashboard.run_all()
            move_a_slider(dashboard, pictures)
        except Exception:
            with tempfile.NamedTemporaryFile(prefix="rowmill-lab-", suffix=".png", delete=False) as picture:
                picture.write(page.screenshot())
                print("the page at the failure:", picture.name)
            raise


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], Path(sys.argv[3]))
