package sqlgen

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/rowmill/rowmill/connectors/database/dialect"
)

func TestSplit(t *testing.T) {
	for _, c := range []struct {
		d    *dialect.Dialect
		want []string
	}{
		{dialect.ANSI, []string{`select ';', ";", 'a\'`, "-- ;\nselect /* ; */ 2"}},
		{dialect.PostgreSQL, []string{`do $x$ begin; $$; end $x$`, `select E'\';', $1 /* /* ; */ ; */`, "begin", "select a$b$", "end"}},
		{dialect.SQLite, []string{"create trigger x after insert on t begin update t set [a;] = case when 1 then 2 end; select 1; end", "select 1"}},
		{dialect.MariaDB, []string{"create procedure p() begin if 1 then select 1; end if; case when 1 then do 1; end case; end", `select 1--1, '\';' # ;` + "\n+ 1", "do 1"}},
	} {
		var got []string
		for _, command := range Split(c.d, strings.Join(c.want, ";\n")+";; -- the end") {
			got = append(got, command.Text)
		}
		if fmt.Sprintf("%q", got) != fmt.Sprintf("%q", c.want) {
			t.Errorf("%s: got %q", c.d.Name, got)
		}
	}
}

func TestWhatAStatementDoes(t *testing.T) {
	for text, want := range map[string]string{
		"SELECT rank() over (order by a) from (select 1 order by 1) t": "reads",
		"(select 'update') union (select 'b') ORDER BY 1":              "reads ordered",
		"with gone as (delete from t returning *) select * from gone":  "",
		"set search_path = x":         "sets",
		"set local work_mem = '1GB'":  "",
		"create temp table t (a int)": "private",
		"start transaction":           "begins",
		"rollback to savepoint s":     "",
		"commit":                      "ends",
	} {
		c := Split(dialect.PostgreSQL, text)[0]
		var got []string
		for i, set := range []bool{c.Reads, c.Ordered, c.Sets, c.Private, c.Begins, c.Ends} {
			if set {
				got = append(got, strings.Fields("reads ordered sets private begins ends")[i])
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: got %v, want %s", text, got, want)
		}
	}
}

func TestBind(t *testing.T) {
	got, err := Bind(dialect.PostgreSQL, "select 1-?, a::text, :text, :other, '?' from t where x in ?", []any{-1, map[string]any{"text": `it's\`}, []int{1, 2}})
	if want := `select 1-(-1), a::text, (E'it''s\\'), :other, '?' from t where x in (1, 2)`; got != want || err != nil {
		t.Errorf("got %s, %v", got, err)
	}
	if got, err := Bind(dialect.PostgreSQL, "select j ? 'key'", nil); got != "select j ? 'key'" || err != nil {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestNoValueOrNameEndsAStatement(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d := rapid.SampledFrom(dialect.All()).Draw(t, "dialect")
		text := rapid.StringOf(rapid.RuneFrom([]rune("'\"`\\;-/*#$?[]{}eE \n\x00é"))).Draw(t, "text")
		value, err := Bind(d, "select ?", []any{text})
		if err == nil && len(Split(d, value+"; select 2")) != 2 {
			t.Errorf("the value breaks out of %s", value)
		}
		if name, err := d.Identifier(text); err == nil && len(tokenize(&d.Syntax, name+" x")) != 2 {
			t.Errorf("the name breaks out of %s", name)
		}
	})
}
