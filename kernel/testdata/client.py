"""A test case that talks to a running rowmill kernel through jupyter_client."""

import unittest
from typing import Any

from jupyter_client.manager import KernelManager

Message = dict[str, Any]
TIMEOUT = 240


class KernelCase(unittest.TestCase):
    """Each class has a kernel of its own."""

    transport = "tcp"
    manager: Any
    client: Any

    @classmethod
    def setUpClass(cls) -> None:
        cls.manager = KernelManager(kernel_name="rowmill", transport=cls.transport, shutdown_wait_time=TIMEOUT)
        cls.manager.start_kernel()
        cls.addClassCleanup(cls.manager.shutdown_kernel)
        cls.client = cls.manager.client()
        cls.client.start_channels()
        cls.addClassCleanup(cls.client.stop_channels)
        cls.client.wait_for_ready(TIMEOUT)

    def reply(self, request: str) -> Message:
        """Returns the content of the reply to a request."""
        while True:
            message = self.client.get_shell_msg(timeout=TIMEOUT)
            if message["parent_header"]["msg_id"] == request:
                return dict(message["content"])

    def published(self, request: str) -> list[Message]:
        """Returns what a request published, up to its idle status."""
        messages: list[Message] = []
        while True:
            message = self.client.get_iopub_msg(timeout=TIMEOUT)
            if message["parent_header"].get("msg_id") != request:
                continue
            if message["content"].get("execution_state") == "idle":
                return messages
            if message["msg_type"] not in ("status", "execute_input"):
                messages.append(message)

    def execute(self, code: str, status: str = "ok", **options: Any) -> list[Message]:
        request = self.client.execute(code, **options)
        messages, reply = self.published(request), self.reply(request)
        self.assertEqual(reply["status"], status, reply)
        return messages

    def text(self, code: str) -> str:
        """Runs a cell and returns all that it shows, as text."""
        return "".join(m["content"].get("text") or m["content"]["data"]["text/plain"] for m in self.execute(code))

    def failure(self, code: str) -> str:
        return "\n".join(self.execute(code, "error")[-1]["content"]["traceback"])

    def until(self, text: str) -> Message:
        """Waits for a published message that contains the text."""
        while True:
            message = self.client.get_iopub_msg(timeout=TIMEOUT)
            if message["msg_type"] != "execute_input" and text in str(message["content"]):
                return dict(message)

    def send(self, msg_type: str, content: Message, metadata: Message | None = None) -> str:
        message = self.client.session.msg(msg_type, content, metadata=metadata)
        self.client.shell_channel.send(message)
        return str(message["header"]["msg_id"])
