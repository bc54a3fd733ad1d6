"""Jupyter's own test suite for kernels."""

import jupyter_kernel_test


class Conformance(jupyter_kernel_test.KernelTests):
    kernel_name = "rowmill"
    language_name = "go"
    file_extension = ".go"
    code_hello_world = 'fmt.Println("hello, world")'
    code_stderr = 'import "os"\nos.Stderr.WriteString("oops");'
    completion_samples = [{"text": "fmt.Sprintl", "matches": {"Sprintln"}}, {"text": "%wh", "matches": {"%who"}}]
    complete_code_samples = ["1", 'fmt.Println("x")', "func f() int {\n\treturn 1\n}", "%who", "%%sql\nselect 1\n"]
    incomplete_code_samples = ["func f() {", "x := `raw", "y := 1 +", "%%sql\nselect 1"]
    invalid_code_samples = ["x := )"]
    code_generate_error = 'panic("no")'
    code_execute_result = [{"code": "1+2+3", "result": "6"}, {"code": "[]int{1, 2}", "result": "[1 2]"}]
    code_display_data = [
        {"code": 'nb.Show(ctx, nb.HTML("<b>x</b>"))', "mime": "text/html"},
        {"code": 'nb.Show(ctx, nb.Markdown("*x*"))', "mime": "text/markdown"},
        {"code": "nb.Show(ctx, nb.JSON([]int{1}))", "mime": "application/json"},
        {"code": 'import "image"\nnb.Show(ctx, image.NewGray(image.Rect(0, 0, 2, 2)))', "mime": "image/png"},
    ]
    code_history_pattern = "1?2*"
    supported_history_operations = ("tail", "range", "search")
    code_inspect_sample = "fmt.Println"
    code_clear_output = "nb.Clear(ctx)"

    # The pager is a deprecated payload that only IPython's "name?" syntax uses; help comes through inspect_request.
    test_pager = None
