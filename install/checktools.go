package install

import (
	"context"
	"fmt"
	"runtime"
	"strings"

	"github.com/rowmill/rowmill/connectors/script"
	"github.com/rowmill/rowmill/kernel"
)

func checkPython(ctx context.Context) []finding {
	const probe = `import importlib.util as u, sys
print(sys.version.split()[0], *[p for p in ("pyarrow", "pandas", "polars", "matplotlib") if u.find_spec(p)])`
	program, err := script.FindPython(ctx)
	if err != nil {
		return []finding{{missing, "Python", "%%python cells need it", packageRemedy("python3", "python", "https://www.python.org")}}
	}
	answer, err := ask(ctx, program, "-c", probe)
	if err != nil {
		return []finding{{broken, "Python", fmt.Sprintf("%s fails: %v", program, err), "install it again, or put another first on PATH"}}
	}
	found := finding{present, "Python", withPackages(answer, program), ""}
	if !strings.Contains(answer, "pyarrow") {
		return []finding{found, {missing, "pyarrow", "frames pass to and from Python through it", program + " -m pip install pyarrow pandas"}}
	}
	return []finding{found}
}

func checkR(ctx context.Context) []finding {
	program, err := script.FindR(ctx)
	if err != nil {
		return []finding{{missing, "R", "%%R cells need it", packageRemedy("r-base-core", "r", "https://cran.r-project.org")}}
	}
	answer, err := ask(ctx, program, "-e", "cat(format(getRversion()))")
	if err != nil {
		return []finding{{broken, "R", fmt.Sprintf("%s fails: %v", program, err), "install it again, or put another first on PATH"}}
	}
	return []finding{{present, "R", withPackages(answer, program), ""}}
}

// withPackages words an answer such as "3.12.1 pandas polars".
func withPackages(answer, program string) string {
	return fmt.Sprintf("%s (%s)", strings.Replace(strings.Join(strings.Fields(answer), ", "), ", ", " with ", 1), program)
}

// packageRemedy says how to get a program on this system.
func packageRemedy(debian, homebrew, elsewhere string) string {
	switch runtime.GOOS {
	case "linux":
		return "sudo apt install " + debian + ", or your distribution's like"
	case "darwin":
		return "brew install " + homebrew
	}
	return "see " + elsewhere
}

func checkToolchain(context.Context) []finding {
	program, err := kernel.Toolchain()
	if err != nil {
		return []finding{{missing, "Go toolchain", "cells that need compiling are refused; the others run", err.Error()}}
	}
	return []finding{{present, "Go toolchain", fmt.Sprintf("%s (%s)", runtime.Version(), program), ""}}
}
