package dialect

import "testing"

func TestDetect(t *testing.T) {
	for server, want := range map[[2]string]*Dialect{
		{"PostgreSQL", "15.0.18"}:           PostgreSQL,
		{"PostgreSQL", ""}:                  PostgreSQL,
		{"PostgreSQL", "08.00.0002"}:        ANSI,
		{"MySQL", "5.5.5-10.11.6-MariaDB"}:  MariaDB,
		{"MySQL", "8.4.0"}:                  MySQL,
		{"MySQL", "5.7.44"}:                 ANSI,
		{"Microsoft SQL Server", "16.00.1"}: ANSI,
	} {
		if got := Detect(server[0], server[1]); got != want {
			t.Errorf("%v is %s, want %s", server, got.Name, want.Name)
		}
	}
}

func TestAChildLeavesItsParentAlone(t *testing.T) {
	child := PostgreSQL.Derive(func(d *Dialect) { d.Aggregates["count()"] = "" })
	if child.Aggregate("count") != "" || PostgreSQL.Derive(func(*Dialect) {}).Aggregate("count") == "" {
		t.Error("the entry is not gone from the child only")
	}
}
