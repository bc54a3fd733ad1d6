package database

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/connectors/database/odbc"
	"github.com/rowmill/rowmill/connectors/database/profiles"
	"github.com/rowmill/rowmill/connectors/files"
	"github.com/rowmill/rowmill/connectors/script"
	"github.com/rowmill/rowmill/dataflow"
	"github.com/rowmill/rowmill/dataflow/driver"
	"github.com/rowmill/rowmill/dataflow/types"
)

// PartitionKey is DistributeBy in the syntax of Aster's older releases. Any other server ignores it.
func PartitionKey(column string) LoadOption { return tableOption("PartitionKey", column) }

// Dimension makes a new Aster table a dimension table even if it has a key. One without a key always is.
func Dimension() LoadOption { return tableOption("Dimension", "") }

// NCluster says how Aster's ncluster_loader is run. It logs in with the user and password that the DB was opened with.
type NCluster struct {
	// Program is the loader's path. By default it is looked for on PATH.
	Program string
	// Host and Database default to those of the connection string.
	Host, Database string
	// Setting any of these lets the load go on past rows that Aster rejects, up to ErrorLimit of them if that is positive.
	// The rows are kept in ErrorTable of ErrorSchema under ErrorLabel, and copied to ErrorFile, unless DiscardErrors is set.
	ErrorTable, ErrorSchema, ErrorLabel, ErrorFile string
	ErrorLimit                                     int
	DiscardErrors                                  bool
}

// Through has Load send its rows to Aster with ncluster_loader. The password goes in a private file, never in an argument.
func Through(loader NCluster) LoadOption { return func(s *loadSettings) { s.loader = &loader } }

func (n *NCluster) errorFlags() (flags []string) {
	for _, flag := range [][2]string{{"table", n.ErrorTable}, {"schema", n.ErrorSchema}, {"label", n.ErrorLabel}, {"errfile", n.ErrorFile}} {
		if flag[1] != "" {
			flags = append(flags, "--el-"+flag[0], flag[1])
		}
	}
	if n.ErrorLimit > 0 {
		flags = append(flags, "--el-limit", fmt.Sprint(n.ErrorLimit))
	}
	if n.DiscardErrors {
		flags = append(flags, "--el-discard-errors")
	}
	if flags != nil {
		flags = append([]string{"--el-enabled"}, flags...)
	}
	return flags
}

// loadThrough has the loader fill a table of our own, from which the real one is then loaded in one transaction.
func (db *DB) loadThrough(ctx context.Context, name string, parts []string, frame *dataflow.Frame, settings loadSettings) (table *source, err error) {
	loader := settings.loader
	if db.dialect.Name != "aster" {
		return nil, fmt.Errorf("ncluster_loader needs Aster, and the dialect of %s is %s", db, db.dialect.Name)
	}
	if !settings.replace && !settings.extend && db.Table(ctx, name).Err() == nil {
		return nil, errExists
	}
	staging, err := db.dialect.Identifier(append(slices.Clone(parts[:len(parts)-1]), "rowmill_bulk_"+strings.ToLower(rand.Text()[:12]))...)
	if err != nil {
		return nil, err
	}
	empty, err := db.load(ctx, staging, frame.Local().Limit(0), loadSettings{table: settings.table})
	if err != nil {
		return nil, err
	}
	defer func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), tidyTime)
		defer cancel()
		if _, err := db.Exec(ctx, "drop table "+staging); err != nil {
			driver.Notify(ctx, "the table %s may be left over from a load, and can be dropped: %v", staging, err)
		}
	}()
	sent, err := db.runLoader(ctx, loader, staging, frame)
	if err != nil {
		return nil, profiles.HideIn(err, db.secrets...)
	}
	// The loader can skip a file and still succeed.
	switch arrived, err := dataflow.From(empty).Count(ctx); {
	case err != nil:
		return nil, err
	case arrived != sent && (loader.errorFlags() == nil || arrived == 0 || arrived > sent):
		return nil, fmt.Errorf("ncluster_loader was given %d rows, and %d arrived", sent, arrived)
	case arrived != sent:
		driver.Notify(ctx, "Aster rejected %d of the %d rows for %s", sent-arrived, sent, name)
	}
	settings.loader = nil
	return db.load(ctx, name, dataflow.From(empty), settings)
}

func (db *DB) runLoader(ctx context.Context, loader *NCluster, table string, frame *dataflow.Frame) (rows int64, err error) {
	host := cmp.Or(loader.Host, odbc.Setting(db.url, "server"))
	if host == "" {
		return 0, errors.New("ncluster_loader needs the Host of Aster's queen")
	}
	if at := slices.IndexFunc(frame.Schema(), func(f types.Field) bool { return f.Type.Kind == types.KindBinary }); at >= 0 {
		return 0, fmt.Errorf("column %q is binary, which a CSV file cannot carry to Aster; load it without Through", frame.Schema()[at].Name)
	}
	folder, err := os.MkdirTemp("", "rowmill-ncluster-")
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(folder)
	data, mapFile := filepath.Join(folder, "rows.csv"), filepath.Join(folder, "map.json")
	if rows, err = files.Write(ctx, data, frame); err != nil || rows == 0 {
		return 0, err
	}
	password := cmp.Or(db.login.Password, odbc.Setting(db.url, "pwd"))
	job := map[string]any{"loadconfig": []any{map[string]string{"table": table, "file": data}}}
	for key, value := range map[string]string{
		"dbname":   cmp.Or(loader.Database, odbc.Setting(db.url, "database")),
		"username": cmp.Or(db.login.User, odbc.Setting(db.url, "uid")), "password": password,
	} {
		if value != "" {
			job[key] = value
		}
	}
	text, err := json.Marshal(job)
	if err == nil {
		err = os.WriteFile(mapFile, text, 0o600)
	}
	if err == nil {
		masked := script.Env("ROWMILL_MASKED", script.Secret(password)) // so that it is hidden in what the loader prints
		_, err = script.Output(ctx, cmp.Or(loader.Program, "ncluster_loader"), masked,
			"-h", host, "-c", "--skip-rows", 1, loader.errorFlags(), "--map-file", mapFile)
	}
	return rows, err
}
