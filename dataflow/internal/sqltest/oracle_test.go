package sqltest

import (
	"bytes"
	"encoding/json"
	"errors"
	"os/exec"
	"testing"

	"github.com/rowmill/rowmill/install/testenv"
)

// oracle is a DuckDB database in another process.
type oracle struct {
	t      testing.TB
	in     *json.Encoder
	out    *json.Decoder
	finish func() string
}

func startOracle(t testing.TB) *oracle {
	t.Helper()
	cmd := exec.Command(testenv.Tool(t, "python"), "-X", "utf8", "testdata/oracle.py")
	var complaints bytes.Buffer
	cmd.Stderr = &complaints
	in, err := cmd.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	o := &oracle{t: t, in: json.NewEncoder(in), out: json.NewDecoder(out), finish: func() string {
		in.Close()
		_ = cmd.Wait()
		return complaints.String()
	}}
	t.Cleanup(func() { o.finish() })
	return o
}

func (o *oracle) run(statement string) (result, error) {
	o.t.Helper()
	var reply struct {
		Types []string
		Rows  [][]*string
		Error string
	}
	if err := errors.Join(o.in.Encode(statement), o.out.Decode(&reply)); err != nil {
		o.t.Fatalf("DuckDB stopped at\n%s\n%v\n%s", statement, err, o.finish())
	}
	if reply.Error != "" {
		return result{}, errors.New(reply.Error)
	}
	r := result{types: reply.Types}
	for _, cells := range reply.Rows {
		row := make([]string, len(cells))
		for i, cell := range cells {
			if row[i] = null; cell != nil {
				row[i] = *cell
			}
		}
		r.rows = append(r.rows, row)
	}
	return r, nil
}

func (o *oracle) create(name, query string) {
	o.t.Helper()
	if _, err := o.run("create or replace table " + name + " as " + query); err != nil {
		o.t.Fatalf("DuckDB cannot make the table %s: %v", name, err)
	}
}
