"""The kernel as a Jupyter client sees it."""

import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
from client import TIMEOUT, KernelCase
from jupyter_client.session import Session
from zmq.constants import DEALER
from zmq.sugar.context import Context

FLIGHTS = Path(__file__).parents[2] / "notebooks/data/flights.csv.gz"


class Output(KernelCase):
    def test_text_and_displays_keep_their_order(self) -> None:
        code = 'for i := 0; i < 50; i++ {\n\tfmt.Print("p", i)\n\tnb.Show(ctx, i)\n}\n7 * 111'
        self.assertEqual(self.text(code), "".join(f"p{i}{i}" for i in range(50)) + "777")

    def test_child_processes_are_captured(self) -> None:
        code = 'import ("os"; "os/exec")\nchild := exec.Command("echo", "from a child")\nchild.Stdout = os.Stdout\nchild.Run()'
        self.assertEqual(self.text(code), "from a child\n")

    def test_flood_is_batched_and_capped(self) -> None:
        start = time.monotonic()
        messages = self.execute('for i := 0; i < 30000; i++ {\n\tfmt.Printf("%100d\\n", i)\n}')
        text = "".join(m["content"]["text"] for m in messages)
        self.assertLess(len(messages), 5 + 25 * (time.monotonic() - start))
        self.assertLess(len(text), 1_100_000)
        self.assertRegex(text[-20_000:], r"(?s)bytes left out.* 29999\n$")

    def test_slot_is_updated_from_a_later_cell(self) -> None:
        (shown,) = self.execute('slot, err := nb.ShowSlot(ctx, nb.Markdown("a"))')
        (update,) = self.execute('slot.Update(ctx, nb.Markdown("b"))')
        self.assertEqual(update["msg_type"], "update_display_data")
        self.assertEqual(update["content"]["transient"], shown["content"]["transient"])
        self.assertEqual(update["content"]["data"]["text/markdown"], "b")

    def test_silent_cells_and_user_expressions(self) -> None:
        before = self.reply(self.client.execute("1"))["execution_count"]
        request = self.client.execute(
            'quiet := 20\nfmt.Println("x")', silent=True, user_expressions={"a": "quiet+1", "b": "nope"}
        )
        self.assertEqual(self.published(request), [])
        reply = self.reply(request)
        self.assertEqual(reply["execution_count"], before)
        self.assertEqual(reply["user_expressions"]["a"]["data"]["text/plain"], "21")
        self.assertEqual(reply["user_expressions"]["b"]["status"], "error")

    def test_error_points_at_the_line(self) -> None:
        self.assertRegex(
            self.failure("%%time\nfine := 1\nfine + missing"), r"(?s)undefined: missing.*line 3 .*fine \+ missing\n +\S*\^"
        )

    def test_cursor_counts_characters(self) -> None:
        code = 'fmt.Println("é🙂"); fmt.Sprintl'
        reply = self.reply(self.client.complete(code + "()", len(code)))
        self.assertEqual(code[: reply["cursor_start"]] + reply["matches"][0], code + "n")


class Control(KernelCase):
    def stop(self, code: str, by_signal: bool = False) -> None:
        request = self.client.execute('fmt.Println("started")\n' + code)
        self.until("started")
        if by_signal:
            self.manager.signal_kernel(signal.SIGINT)
        else:
            self.manager.interrupt_kernel()
        self.assertEqual(self.reply(request)["ename"], "Interrupted")

    def test_interrupt_keeps_variables(self) -> None:
        self.execute("kept := 41\nnext := func() int { return kept + 1 }")
        self.stop("for {}")
        self.stop("time.Sleep(time.Hour)", by_signal=True)
        self.stop("<-make(chan int)")
        self.stop('nb.Input(ctx, "never answered")')
        self.assertEqual(self.text("next()"), "42")

    def test_long_engine_run_shows_progress_and_stops(self) -> None:
        self.execute(f"%%sql f\nselect origin, distance from '{FLIGHTS}'")
        request = self.client.execute("%%sql\nselect sum(a.distance % b.distance) from f a join f b using (origin)")
        bar = self.until("<progress")["content"]["transient"]
        self.manager.interrupt_kernel()
        updates = [m["content"] for m in self.published(request) if m["msg_type"] == "update_display_data"]
        self.assertEqual(updates[-1], {"data": {}, "metadata": {}, "transient": bar})
        self.assertEqual(self.reply(request)["ename"], "Interrupted")

    def test_interrupt_ends_a_database_query(self) -> None:
        self.execute('db := database.Open(ctx, "sqlite::memory:")')
        self.stop("%%sql --on db\nwith recursive n(i) as (select 1 union all select i + 1 from n) select max(i) from n")
        self.assertIn("666", self.text("%%sql --on db\nselect 6 * 111 as n"))

    def test_failure_aborts_the_cells_behind_it(self) -> None:
        for stop_on_error, status in ((True, "aborted"), (False, "ok")):
            self.client.execute('fmt.Println("started")\ntime.Sleep(time.Hour)', stop_on_error=stop_on_error)
            behind = self.client.execute("1")
            self.until("started")
            self.manager.interrupt_kernel()
            self.assertEqual(self.reply(behind)["status"], status)
            self.assertEqual(self.text("2"), "2")

    def test_untrusted_messages_are_dropped(self) -> None:
        self.execute("runs := 0")
        shell = Context.instance().socket(DEALER)
        self.addCleanup(shell.close)
        shell.connect(f"tcp://{self.manager.ip}:{self.manager.shell_port}")

        def frames(key: bytes, msg_type: str = "execute_request") -> list[bytes]:
            session = Session(key=key)
            return list(session.serialize(session.msg(msg_type, {"code": "runs++"})))

        key = self.manager.session.key
        good = frames(key)
        for message in (good, good, frames(b""), frames(b"wrong"), good[:4], [b"junk"], frames(key, "kernel_info_request")):
            shell.send_multipart(message)
        for expected in (b"execute_reply", b"kernel_info_reply"):
            self.assertTrue(shell.poll(TIMEOUT * 1000))
            self.assertIn(expected, shell.recv_multipart()[2])
        self.assertEqual(self.text("runs"), "1")

    def test_wrong_content_gets_an_error(self) -> None:
        self.assertEqual(self.reply(self.send("execute_request", {"code": 5}))["status"], "error")
        self.assertEqual(self.reply(self.send("complete_request", {"code": "f", "cursor_pos": 99}))["status"], "ok")


class Input(KernelCase):
    def test_password_is_masked_and_never_shown(self) -> None:
        request = self.client.execute('secret, err := nb.Password(ctx, "Password: ")\nlen(secret)')
        self.assertEqual(self.client.get_stdin_msg(timeout=TIMEOUT)["content"], {"prompt": "Password: ", "password": True})
        self.client.input("hunter2")
        (result,) = self.published(request)
        self.assertEqual(result["content"]["data"]["text/plain"], "7")
        self.assertNotIn("hunter2", self.text("%who"))

    def test_input_fails_where_it_is_not_allowed(self) -> None:
        (error,) = self.execute('nb.Input(ctx, "Name: ")', "error", allow_stdin=False)
        self.assertIn("takes no input", error["content"]["evalue"])


class Comms(KernelCase):
    transport = "ipc"

    def test_unknown_target_is_closed(self) -> None:
        (closed,) = self.published(self.send("comm_open", {"comm_id": "x", "target_name": "nobody", "data": {}}))
        self.assertEqual((closed["msg_type"], closed["content"]["comm_id"]), ("comm_close", "x"))

    def test_echo(self) -> None:
        self.execute("""import "context"
nb.AcceptComms("echo", func(ctx context.Context, c *nb.Comm, data map[string]any) {
	c.OnMessage(func(ctx context.Context, data map[string]any) { c.Send(ctx, data) })
	c.Send(ctx, map[string]any{"state": "listening"})
})""")
        self.send("comm_open", {"comm_id": "e", "target_name": "echo", "data": {}})
        self.until("listening")
        self.send("comm_msg", {"comm_id": "e", "data": {"word": "hello"}})
        self.assertEqual(self.until("hello")["content"], {"comm_id": "e", "data": {"word": "hello"}})
        self.assertEqual(self.reply(self.client.comm_info("echo"))["comms"], {"e": {"target_name": "echo"}})
        self.send("comm_close", {"comm_id": "e", "data": {}})
        self.assertEqual(self.reply(self.client.comm_info("echo"))["comms"], {})


class Life(KernelCase):
    def test_restart_ends_a_running_cell_and_forgets(self) -> None:
        self.client.execute('old := 1\nfmt.Println("started")\nfor {}')
        self.until("started")
        process = self.manager.provisioner.process
        self.manager.restart_kernel()
        self.assertEqual(process.returncode, 0)
        self.client.wait_for_ready(TIMEOUT)
        self.assertIn("undefined: old", self.failure("old"))

    def test_kernel_ends_when_jupyter_dies(self) -> None:
        launch = (
            "import os; from jupyter_client.manager import start_new_kernel as start; "
            f"manager, _ = start({TIMEOUT}, 'rowmill'); print(manager.provisioner.pid, flush=True); os._exit(0)"
        )
        # The pipe stays open until the kernel, which inherits it, has ended too.
        pid = int(subprocess.run([sys.executable, "-c", launch], stdout=subprocess.PIPE, timeout=TIMEOUT, check=True).stdout)
        deadline = time.monotonic() + TIMEOUT
        while any(p.pid == pid and p.info["status"] != psutil.STATUS_ZOMBIE for p in psutil.process_iter(["status"])):
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.1)
