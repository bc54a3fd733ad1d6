package script

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/dataflow"
	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/types"
)

// Option adjusts a step. Each step's comment lists those that it takes; all take Parallel and Version.
type Option struct {
	name  string
	apply func(*stepSettings)
}

type stepSettings struct {
	outputs, before, after   string
	version, library, format string
	parallel, noHeader       bool
	functions                map[string]any
}

// Outputs declares the columns of a step's result, as in "id int64, score float64". Without it they are the input's.
func Outputs(columns string) Option {
	return Option{"Outputs", func(s *stepSettings) { s.outputs = columns }}
}

// Before is code that runs once for each partition, ahead of its rows.
func Before(code string) Option { return Option{"Before", func(s *stepSettings) { s.before = code }} }

// After is code that runs once for each partition, after its rows, and also if they fail.
func After(code string) Option { return Option{"After", func(s *stepSettings) { s.after = code }} }

// Parallel runs an instance for each worker, each with its own state and its own share of the rows.
// Without it one instance sees every row in order, so that the result cannot depend on the number of workers.
func Parallel() Option { return Option{"Parallel", func(s *stepSettings) { s.parallel = true }} }

// Version promises that the step gives the same rows for as long as its code and the version are the same,
// so that Cache may keep them.
func Version(version string) Option {
	return Option{"Version", func(s *stepSettings) { s.version = version }}
}

// Using chooses what Python gets a frame as: "pandas", which is the default, "polars" or "pyarrow".
func Using(library string) Option {
	return Option{"Using", func(s *stepSettings) { s.library = library }}
}

// JSONLines makes a Command read and write JSON Lines instead of CSV.
func JSONLines() Option { return Option{"JSONLines", func(s *stepSettings) { s.format = "jsonl" }} }

// NoHeader makes a Command read and write CSV without a header, so that columns go by position.
func NoHeader() Option { return Option{"NoHeader", func(s *stepSettings) { s.noHeader = true }} }

// Function lets JavaScript call a Go function, which is its only way to reach files or the network.
func Function(name string, function any) Option {
	return Option{"Function", func(s *stepSettings) { s.functions[name] = function }}
}

// step adds a step whose mapper is made from the settled options and the schemas. Code is what Version vouches for.
func step(frame *dataflow.Frame, verb, code string, options []Option, takes []string,
	describe func(s stepSettings, input, output types.Schema) (dataflow.MapSpec, error),
) *dataflow.Frame {
	takes = append(takes, "Parallel", "Version")
	return frame.Map(verb, func(input types.Schema) (spec dataflow.MapSpec, err error) {
		s := stepSettings{format: "csv", functions: map[string]any{}}
		for _, option := range options {
			if !slices.Contains(takes, option.name) {
				return spec, fmt.Errorf("the option %s does not apply here; these do: %s", option.name, strings.Join(takes, ", "))
			}
			option.apply(&s)
		}
		output := input
		if s.outputs != "" {
			if output, err = types.ParseSchema(s.outputs); err != nil {
				return spec, err
			}
		}
		if spec, err = describe(s, input, output); s.version != "" {
			spec.Version = fmt.Sprintf("%q", []string{s.version, verb, code, s.before, s.after, s.library, s.format, fmt.Sprint(s.noHeader)})
		}
		return spec, err
	})
}

// wholeParts splits the rows for an instance that takes all of its share before it gives any.
func (s stepSettings) wholeParts() plan.Split {
	if s.parallel {
		return plan.Split{Parts: -1}
	}
	return plan.Split{}
}
