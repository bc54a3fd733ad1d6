//go:build linux

package odbc

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/connectors/database/route"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
	"github.com/rowmill/rowmill/install/testenv"
)

func TestThisPackageUnderTheBuildTag(t *testing.T) {
	if Linked {
		return
	}
	if _, err := os.Stat("/usr/include/sql.h"); err != nil {
		t.Skipf("needs unixODBC's headers; run: %s", testenv.SystemRemedy)
	}
	cmd := exec.CommandContext(t.Context(), "go", "test", "-tags", "odbc", ".")
	cmd.Env = append(os.Environ(), "CGO_ENABLED=1")
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, output)
	}
}

func TestBoundArraysCommitOrRollBack(t *testing.T) {
	ctx := t.Context()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	address := strings.TrimPrefix(testenv.SQLiteODBC(t), "odbc:")
	manager, err := System()
	must(err)
	opened, err := manager.Open(ctx, address, route.Login{})
	must(err)
	conn := opened.(threadConn)
	defer conn.Close()
	_, err = conn.Exec(ctx, "create table t (n integer unique)")
	must(err)
	load := func(commit bool, values ...int64) error {
		must(conn.Begin(ctx))
		in, err := conn.Load(ctx, route.Target{Table: "t", Columns: []string{"n"}, Schema: types.Schema{{Name: "n", Type: types.Int64}}})
		must(err)
		err = in.Insert(ctx, &vec.Batch{Len: len(values), Columns: []*vec.Vector{vec.Of(types.Int64, values)}})
		in.Close()
		must(conn.End(ctx, commit))
		return err
	}
	must(load(true, 1, 5_000_000_000))
	if refused := new(Error); !errors.As(load(false, 2, 1, 3), &refused) || !strings.Contains(refused.Error(), "UNIQUE") {
		t.Errorf("a repeated key gave %v", refused)
	}
	rows, err := conn.Query(ctx, "select n from t order by n")
	must(err)
	defer rows.Close()
	if got, err := route.Texts(ctx, rows); fmt.Sprint(got) != "[[1] [5000000000]]" {
		t.Error(got, err)
	}
}
