"""Data apps, driven as the front end of Jupyter Widgets drives them."""

from typing import Any

import ipywidgets
from client import KernelCase, Message

VIEW = "application/vnd.jupyter.widget-view+json"

CONTROLS = """import "context"
size, share := nb.Slider("Size", 1, 9, 3), nb.FloatSlider("Share", 0, 1, 0.25, 0.5)
city := nb.Select("City", "Oslo", "Lima", "Pune").Default("Lima")
all, name := nb.Checkbox("All", false), nb.Text("Name", "x")
day, save := nb.Date("Day", time.Date(2013, 1, 31, 0, 0, 0, 0, time.UTC)), nb.Button("Save")
draws := 0"""

APP = """nb.App(ctx, func(ctx context.Context) any {
	draws++
	switch size.Value() {
	case 7:
		return nil
	case 8:
		panic("eight")
	case 9:
		fmt.Println("spinning")
		for {
		}
	}
	return nb.Markdown(fmt.Sprintln(size.Value(), share.Value(), city.Value(), all.Value(), name.Value(),
		day.Value().Format(time.DateOnly), save.Clicked()))
}, size, share, city, all, name, day, save)"""


class App(KernelCase):
    def setUp(self) -> None:
        self.execute(CONTROLS)
        self.states: dict[str, Message] = {}
        self.start()

    def start(self) -> list[Message]:
        messages = self.published(self.send("execute_request", {"code": APP}, {"cellId": "app"}))
        self.states |= {m["content"]["comm_id"]: m["content"]["data"]["state"] for m in messages if m["msg_type"] == "comm_open"}
        self.shown = messages[-1]["content"]["data"]
        return messages

    def change(self, label: str, **data: Any) -> None:
        (comm,) = (comm for comm, state in self.states.items() if state.get("description") == label)
        self.send("comm_msg", {"comm_id": comm, "data": {"method": "update"} | data})

    def test_states_are_those_of_ipywidgets(self) -> None:
        for state in self.states.values():
            name = state["_model_name"].removesuffix("Model")
            real = (getattr(ipywidgets, name, None) or self.style(name))().get_state()
            self.assertLessEqual(set(state), set(real), name)
            for key in (key for key in real if key.startswith(("_model", "_view_name", "_view_module"))):
                self.assertEqual(state[key], real[key], f"{name}.{key}")
        self.assertEqual(self.states[self.shown[VIEW]["model_id"]]["_model_name"], "VBoxModel")
        self.assertEqual(self.shown["text/plain"], "3 0.5 Lima false x 2013-01-31 false\n")

    @staticmethod
    def style(name: str) -> Any:
        modules = (ipywidgets.widget_description, ipywidgets.widget_bool, ipywidgets.widget_string)
        return next(getattr(module, name) for module in modules if hasattr(module, name))

    def test_each_control_redraws(self) -> None:
        for label, state, expected in (
            ("Size", {"value": 4}, "4 0.5 Lima"),
            ("Share", {"value": 0.75}, "4 0.75 Lima"),
            ("City", {"index": 2}, "Pune false"),
            ("All", {"value": True}, "Pune true"),
            ("Name", {"value": "Ada"}, "true Ada"),
            ("Day", {"value": {"year": 2024, "month": 1, "date": 29}}, "2024-02-29 false"),
        ):
            self.change(label, state=state)
            self.assertEqual(len(self.until(expected)["content"]["data"]["state"]["outputs"]), 1)
        self.change("Save", method="custom", content={"event": "click"})
        self.until("2024-02-29 true")
        self.assertEqual(self.text("fmt.Print(draws, save.Clicked())"), "8 false")

    def test_change_cancels_the_run_before(self) -> None:
        self.change("Size", state={"value": 9})
        self.until("spinning")
        self.change("Size", state={"value": 2})
        self.assertEqual(len(self.until("2 0.5 Lima")["content"]["data"]["state"]["outputs"]), 1)

    def test_failure_and_nothing_replace_the_picture(self) -> None:
        self.change("Size", state={"value": 8})
        self.assertEqual([o["output_type"] for o in self.until("eight")["content"]["data"]["state"]["outputs"]], ["error"])
        self.change("Size", state={"value": 7})
        self.until("'outputs': []")

    def test_value_out_of_range_is_put_back(self) -> None:
        self.change("Size", state={"value": 99})
        self.assertEqual(self.until("update")["content"]["data"]["state"], {"value": 3})

    def test_running_the_cell_again_retires_its_app(self) -> None:
        self.assertIn("comm_close", [m["msg_type"] for m in self.start()])
        self.change("Size", state={"value": 5})
        self.until("5 0.5 Lima")
        self.assertEqual(self.text("draws"), "3")
