package install

import (
	"context"
	"fmt"
	"strings"

	"github.com/rowmill/rowmill/connectors/database/odbc"
	"github.com/rowmill/rowmill/connectors/database/profiles"
)

func checkODBC(context.Context) []finding {
	manager, err := odbc.System()
	if err != nil {
		return []finding{{missing, "ODBC", "no driver manager; odbc: connections need one", err.Error()}}
	}
	drivers := finding{missing, "ODBC drivers", "none is registered", "install your database's driver; docs/databases.md says how"}
	if names := manager.Drivers(); len(names) > 0 {
		drivers = finding{present, "ODBC drivers", strings.Join(names, ", "), ""}
	}
	var names []string
	for _, source := range manager.Sources() {
		names = append(names, fmt.Sprintf("%s (%s)", source.Name, source.Driver))
	}
	if len(names) == 0 {
		return []finding{drivers, {missing, "ODBC DSNs", "none is defined", "add one to odbc.ini, or connect with odbc:Driver=name;…"}}
	}
	return []finding{drivers, {present, "ODBC DSNs", strings.Join(names, ", "), ""}}
}

func checkProfiles(context.Context) []finding {
	all, err := profiles.All()
	if err != nil {
		return []finding{{broken, "profiles", err.Error(), "correct " + profiles.Path()}}
	}
	var names []string
	for _, p := range all {
		names = append(names, p.Name)
	}
	if len(names) == 0 {
		return []finding{{missing, "profiles", "none; they keep passwords out of notebooks", "write " + profiles.Path() + " as docs/databases.md shows"}}
	}
	return []finding{{present, "profiles", fmt.Sprintf("%s (%s)", strings.Join(names, ", "), profiles.Path()), ""}}
}
