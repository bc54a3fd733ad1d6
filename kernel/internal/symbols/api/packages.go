package api

// Predeclared lists the packages of this module that cells have without an import, by directory.
var Predeclared = []string{
	"dataflow", "dataflow/learn",
	"connectors/files", "connectors/database", "connectors/script", "connectors/web",
	"plotting", "kernel/nb",
}

// Importable lists the other packages of this module that cells can import.
var Importable = []string{"dataflow/types", "dataflow/vec", "dataflow/plan", "dataflow/driver", "dataflow/convert"}
