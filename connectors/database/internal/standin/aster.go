package standin

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
)

var (
	tableKind    = regexp.MustCompile(`^create (fact|dimension) table`)
	distribution = regexp.MustCompile(` distribute by (replication|hash\("\w+"\))|, partition key\("\w+"\)| \(partition key\("\w+"\)\)`)
	burst2014    = regexp.MustCompile(`(?s)BURST\(\s+ON (\(.*\))\s+START_COLUMN\('(\w+)'\)\s+END_COLUMN\('(\w+)'\)\s+BURST_INTERVAL\('3600'\)\s+\)`)
)

// forPostgres drops what a statement says of a cluster. BURST becomes a row for each clock hour that an interval touches,
// which is a guess: no manual says how Aster aligns them.
func forPostgres(sql string) string {
	if tableKind.MatchString(sql) {
		sql = distribution.ReplaceAllString(tableKind.ReplaceAllString(sql, "create table"), "")
	}
	return burst2014.ReplaceAllString(sql, `(select * from $1 spans,
		generate_series(date_trunc('hour', "$2"), "$3" - interval '1 microsecond', interval '1 hour') "INTERVAL_START") burst`)
}

// Recording is what the loader was last given.
type Recording struct {
	Args []string
	// Map is the text of the map file, and Mode its permissions.
	Map  string
	Mode os.FileMode
}

const loaderName = "ncluster_loader"

// InstallLoader returns a folder, to be put first on PATH, where this test is ncluster_loader. It copies rows to the
// PostgreSQL at url, and leaves out any that hold the word REJECTED, as a server would a malformed one.
func InstallLoader(t *testing.T, url string) (folder string) {
	folder = t.TempDir()
	self, err := os.Executable()
	if err = errors.Join(err, os.Symlink(self, filepath.Join(folder, loaderName)), os.WriteFile(filepath.Join(folder, "url"), []byte(url), 0o600)); err != nil {
		t.Fatal(err)
	}
	return folder
}

// Recorded returns what the loader in a folder was last given.
func Recorded(t *testing.T, folder string) (r Recording) {
	text, err := os.ReadFile(filepath.Join(folder, "recording"))
	if err = errors.Join(err, json.Unmarshal(text, &r)); err != nil {
		t.Fatal(err)
	}
	return r
}

// BeLoader is called first by TestMain. If the program was started as the loader, it does the load and exits.
func BeLoader() {
	if filepath.Base(os.Args[0]) != loaderName {
		return
	}
	folder, _, _ := strings.Cut(os.Getenv("PATH"), string(os.PathListSeparator))
	if err := load(folder, os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

func load(folder string, args []string) error {
	mapFile := args[slices.Index(args, "--map-file")+1]
	text, err := os.ReadFile(mapFile)
	info, statErr := os.Stat(mapFile)
	var job struct {
		Password   string
		Loadconfig []struct{ Table, File string }
	}
	if err := errors.Join(err, statErr, json.Unmarshal(text, &job)); err != nil {
		return err
	}
	recording, err := json.Marshal(Recording{args, string(text), info.Mode().Perm()})
	url, urlErr := os.ReadFile(filepath.Join(folder, "url"))
	data, dataErr := os.ReadFile(job.Loadconfig[0].File)
	if err := errors.Join(err, urlErr, dataErr, os.WriteFile(filepath.Join(folder, "recording"), recording, 0o600)); err != nil {
		return err
	}
	lines := strings.SplitAfter(string(data), "\n")
	kept := slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return strings.Contains(line, "REJECTED") })
	if len(kept) < len(lines) && !slices.Contains(args, "--el-enabled") {
		return fmt.Errorf("a malformed row ends the load of the user with the password %s", job.Password)
	}
	conn, err := pgconn.Connect(context.Background(), string(url))
	if err != nil {
		return err
	}
	defer conn.Close(context.Background())
	_, err = conn.CopyFrom(context.Background(), strings.NewReader(strings.Join(kept, "")), "copy "+job.Loadconfig[0].Table+" from stdin (format csv, header)")
	return err
}
