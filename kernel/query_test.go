package kernel_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/install/testenv"
)

const sales = "shop,day,amount\nb,2013-01-31,5\na,2013-02-01,\n\"c, d\",2013-02-02,7\n"

func TestSQLCommandReadsFilesAndWritesByExtension(t *testing.T) {
	dir := t.TempDir()
	path, parquet := writeFile(t, dir, "sales.csv", sales), filepath.Join(dir, "out.parquet")
	rowmill(t, "sql", "-- all of it\nselect * from '"+path+"'").mustPrint(sales)
	rowmill(t, "sql", "--table", "s="+path, "--workers", "1", "--memory", "1GB", "-o", parquet, "select * from s").mustPrint("")
	if !strings.HasPrefix(readFile(t, parquet), "PAR1") {
		t.Error("the file is not Parquet")
	}
	rowmill(t, "sql", "select sum(amount) as total from '"+parquet+"'").mustPrint("total\n12\n")
	rowmill(t, "sql", "--table", "s="+path, "select amont from s").mustFail("amont", "amount")
	rowmill(t, "sql", "--table", "s="+path+".gone", "select 1").mustFail("sales.csv.gone")
	rowmill(t, "sql", "--table", path, "select 1").mustFail("--table name=PATH")
}

func TestSQLCommandReadsStandardInput(t *testing.T) {
	temporary := t.TempDir()
	testenv.Rowmill(t)
	t.Setenv("TMPDIR", temporary)
	rowmillReading(t, sales, "sql", "select count(*) as n from stdin a, stdin b").mustPrint("n\n9\n")
	rowmillReading(t, sales, "sql", "--table", "s=-", "select max(shop) as last from s").mustPrint("last\n\"c, d\"\n")
	rowmillReading(t, "select 'stdin' as word", "sql", "-").mustPrint("word\nstdin\n")
	rowmillReading(t, "select * from stdin", "sql", "-").mustFail("both the query and a table")
	rowmillReading(t, "", "sql", "select * from stdin").mustFail("standard input is empty")

	head := exec.Command("sh", "-c", `"$0" sql "select * from stdin" | head -n 2`, testenv.Rowmill(t))
	head.Stdin = strings.NewReader("n\n" + strings.Repeat("12345\n", 500_000))
	o := finish(t, head)
	o.mustPrint("n\n12345\n")
	if left, _ := os.ReadDir(temporary); len(left) > 0 || o.stderr != "" {
		t.Errorf("left behind: %v %s", left, o.stderr)
	}
}

func TestSQLCommandDrawsATableOnATerminal(t *testing.T) {
	const onTerminal = "import pexpect, sys; print(pexpect.run(sys.argv[1], timeout=240).decode())"
	command := testenv.Rowmill(t) + ` sql "select tailnum from '../notebooks/data/planes.csv.gz'"`
	got := finish(t, exec.Command(testenv.Tool(t, "python"), "-c", onTerminal, command)).mustSucceed()
	contains(t, got, "tailnum", "N10156", "first 1000 rows")
}

func TestSQLCellsAndDatabases(t *testing.T) {
	dir := t.TempDir()
	writeFile(t, dir, "sales.csv", sales)
	url := "sqlite:" + filepath.Join(dir, "shops.db")
	contains(t, rowmill(t, "run", writeNotebook(t, dir,
		"db := database.Open(ctx, `"+url+"`)\nleast := 6",
		"%%sql --on db\ncreate table shops (shop text, town text);\ninsert into shops values ('b', 'Oslo?'), ('c, d', 'Lima :least')",
		"%%sql --on db towns\nselect town from shops",
		"%%sql big\nselect town from 'sales.csv' join db.shops using (shop) where amount >= :least",
		"a, _ := big.Count(ctx)\nb, _ := towns.Count(ctx)\nfmt.Println(\"counts\", a, b)", "%who",
	)).mustSucceed(), "Lima :least", "counts 1 2\n", "(town)")
	rowmill(t, "sql", "--db", "d="+url, "select town from d.shops where shop = 'b'").mustPrint("town\nOslo?\n")

	for cell, want := range map[string]string{
		"%%sql select 1":            "on the lines below",
		"%%sql\n":                   "no SQL",
		"%%sql --on n\nselect 1":    "n has type int",
		"%%sql --on gone\nselect 1": "no variable gone",
		"%%sql\nselect 1,\n nope":   "line 3, column 2",
	} {
		rowmill(t, "run", writeNotebook(t, dir, "n := 1", cell)).mustFail("cell [2]", want)
	}
}
