package install_test

import (
	"image/png"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/install/testenv"
)

// run starts a program with only the given environment, and a home folder of its own.
func run(home string, env []string, program string, args ...string) (string, error) {
	cmd := exec.Command(program, args...)
	cmd.Env = append([]string{"HOME=" + home, "PATH=" + filepath.Join(home, "bin")}, env...)
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func expect(t *testing.T, out string, patterns ...string) {
	t.Helper()
	for _, pattern := range patterns {
		if !regexp.MustCompile(pattern).MatchString(out) {
			t.Errorf("no %s in\n%s", pattern, out)
		}
	}
}

func TestKernelspecGoesWhereJupyterLooks(t *testing.T) {
	home, rowmill := t.TempDir(), testenv.Rowmill(t)
	env := filepath.Join(home, "env")
	userDir, err := run(home, nil, testenv.Tool(t, "jupyter"), "--data-dir")
	if err != nil {
		t.Fatal(err, userDir)
	}
	user, inEnv := strings.TrimSpace(userDir), filepath.Join(env, "share", "jupyter")
	for _, test := range []struct {
		env, flags []string
		want       string
	}{
		{want: user},
		{env: []string{"JUPYTER_DATA_DIR=" + env}, want: env},
		{env: []string{"VIRTUAL_ENV=" + env}, want: inEnv},
		{env: []string{"CONDA_PREFIX=" + env, "CONDA_DEFAULT_ENV=work"}, want: inEnv},
		{env: []string{"CONDA_PREFIX=" + env, "CONDA_DEFAULT_ENV=base"}, want: user},
		{env: []string{"VIRTUAL_ENV=" + env}, flags: []string{"--user"}, want: user},
		{flags: []string{"--prefix", env}, want: inEnv},
	} {
		dir := filepath.Join(test.want, "kernels", "rowmill")
		if out, err := run(home, test.env, rowmill, append([]string{"install"}, test.flags...)...); err != nil {
			t.Fatal(err, out)
		}
		logo, err := os.Open(filepath.Join(dir, "logo-64x64.png"))
		if err != nil {
			t.Fatalf("%+v: %v", test, err)
		}
		if size, err := png.DecodeConfig(logo); err != nil || size.Width != 64 {
			t.Errorf("the logo is %+v, %v", size, err)
		}
		logo.Close()
		out, err := run(home, test.env, rowmill, append([]string{"uninstall"}, test.flags...)...)
		if _, gone := os.Stat(dir); err != nil || gone == nil {
			t.Errorf("%+v: uninstall gives %v, %s", test, err, out)
		}
	}
}

func TestDoctorOnABareMachine(t *testing.T) {
	home, rowmill := t.TempDir(), testenv.Rowmill(t)
	out, err := run(home, nil, rowmill, "doctor")
	if err != nil {
		t.Errorf("what is only missing is no failure: %v", err)
	}
	expect(t, out, `missing +Jupyter .*\n +fix: pip install`, `missing +kernelspec .*\n +fix: rowmill install`,
		`missing +Python .*\n +fix: `, `missing +R .*\n +fix: `)

	spec := filepath.Join(home, "kernels", "rowmill")
	if err := os.MkdirAll(spec, 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(spec, "kernel.json"), []byte(`{"argv":["/moved/rowmill"]}`), 0o600); err != nil {
		t.Fatal(err)
	}
	if out, err = run(home, []string{"JUPYTER_DATA_DIR=" + home}, rowmill, "doctor"); err == nil {
		t.Error("a kernelspec that cannot start is a failure")
	}
	expect(t, out, `broken +kernelspec .*/moved/rowmill, which is gone`)
}

func TestDoctorOnAFullMachine(t *testing.T) {
	testenv.Tool(t, "jupyter")
	testenv.Program(t, "Rscript")
	testenv.Program(t, "odbcinst")
	out, _ := run(t.TempDir(), testenv.JupyterEnv(t), testenv.Rowmill(t), "doctor")
	expect(t, out, `ok +Jupyter +JupyterLab \d`, `ok +widgets`, `ok +kernelspec`, `ok +Go toolchain`, `ok +ODBC drivers .*PostgreSQL`,
		`ok +Python +3\..*pyarrow`, `ok +R +\d`)
}

func TestHelpVersionAndCompletion(t *testing.T) {
	for args, pattern := range map[string]string{
		"--help":          `(?s)run .*sql .*doctor `,
		"--version":       `^rowmill version \S+ \(go1\.`,
		"completion bash": `__start_rowmill`,
		"__complete ru":   `^run\t`,
	} {
		out, err := run(t.TempDir(), nil, testenv.Rowmill(t), strings.Fields(args)...)
		if err != nil {
			t.Errorf("%s: %v", args, err)
		}
		expect(t, out, pattern)
	}
}
