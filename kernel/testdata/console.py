"""Types into jupyter console on a terminal."""

import pexpect

console = pexpect.spawn("jupyter-console", ["--kernel", "rowmill", "--simple-prompt"], timeout=240, encoding="utf-8")
try:
    for expected, typed in (
        (r"(?s)rowmill.*In \[1\]", "x := 111"),
        (r"In \[2\]", 'name, err := nb.Input(ctx, "Na"+"me? ")'),
        (r"Name\? ", "Ada"),
        (r"In \[3\]", "fmt.Sprint(name, x*6)"),
        (r"(?s)Ada666.*In \[4\]", "exit"),
    ):
        console.expect(expected)
        console.sendline(typed)
    console.expect(pexpect.EOF)
finally:
    console.close(force=True)
