package testenv

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
)

// Postgres is a running PostgreSQL.
type Postgres struct{ *Server }

// PostgreSQL starts a server. Its zone and its collation are not ours, so that tests notice if they leak into a result.
func PostgreSQL(t T) Postgres {
	t.Helper()
	server := "postgres"
	if packaged, _ := filepath.Glob("/usr/lib/postgresql/*/bin/postgres"); len(packaged) > 0 {
		server = packaged[len(packaged)-1]
	}
	server = Program(t, server)
	s := newServer(t)
	s.Database = "postgres"
	s.run(filepath.Join(filepath.Dir(server), "initdb"), "--no-sync", "--pgdata", s.path("data"), "--encoding", "UTF8", "--locale", "C",
		"--locale-provider", "icu", "--icu-locale", "en-US", "--auth", "md5", "--username", s.User, "--pwfile", s.write("password", s.Password))
	s.command = []string{server, "-D", s.path("data"), "-p", strconv.Itoa(s.Port)}
	for _, setting := range []string{
		"listen_addresses=127.0.0.1", "unix_socket_directories=", "fsync=off", "full_page_writes=off", "jit=off", "autovacuum=off",
		"dynamic_shared_memory_type=mmap", "timezone=America/New_York", "log_min_error_statement=panic",
	} {
		s.command = append(s.command, "-c", setting)
	}
	s.ready, s.quit = "ready to accept connections", syscall.SIGQUIT
	s.Start()
	return Postgres{s}
}

// URL returns the address of the native route, with the password.
func (p Postgres) URL() string {
	return fmt.Sprintf("postgres://%s:%s@127.0.0.1:%d/%s?sslmode=disable", p.User, p.Password, p.Port, p.Database)
}

// ODBC returns the odbc: address, with the password.
func (p Postgres) ODBC() string {
	return fmt.Sprintf("odbc:Driver=%s;Server=127.0.0.1;Port=%d;Database=%s;UID=%s;PWD=%s",
		ODBCDriver(p.t, "psqlodbcw.so"), p.Port, p.Database, p.User, p.Password)
}

// Maria is a running MariaDB.
type Maria struct{ *Server }

// MariaDB starts a server with the default collation, which ignores case and trailing spaces.
func MariaDB(t T) Maria {
	t.Helper()
	server := "/usr/sbin/mariadbd"
	if _, err := exec.LookPath(server); err != nil {
		server = Program(t, "mariadbd")
	}
	s := newServer(t)
	options := []string{
		"--no-defaults", "--datadir=" + s.path("data"), "--innodb-log-file-size=16M", "--innodb-flush-log-at-trx-commit=2",
		"--innodb-flush-method=nosync", "--innodb-doublewrite=0", "--innodb-use-native-aio=0", "--debug-no-sync",
	}
	s.run(append(append([]string{Program(t, "mariadb-install-db")}, options...), "--skip-test-db", "--skip-name-resolve", "--auth-root-authentication-method=socket")...)
	setUp := fmt.Sprintf("create database if not exists %s;\ngrant all on %[1]s.* to '%s'@'127.0.0.1' identified by '%s';\n", s.Database, s.User, s.Password)
	s.command = append(append([]string{server}, options...), "--bind-address=127.0.0.1", "--port="+strconv.Itoa(s.Port), "--skip-name-resolve",
		"--socket="+s.path("socket"), "--default-time-zone=-05:00", "--character-set-server=utf8mb4", "--init-file="+s.write("setup.sql", setUp))
	s.ready, s.quit = "ready for connections", os.Kill
	s.Start()
	return Maria{s}
}

// ODBC returns the odbc: address, with the password.
func (m Maria) ODBC() string {
	return fmt.Sprintf("odbc:Driver=%s;Server=127.0.0.1;Port=%d;Database=%s;UID=%s;PWD=%s",
		ODBCDriver(m.t, "libmaodbc.so"), m.Port, m.Database, m.User, m.Password)
}

// SQLiteODBC returns the odbc: address of a new SQLite database.
func SQLiteODBC(t testing.TB) string {
	t.Helper()
	return "odbc:Driver=" + ODBCDriver(t, "libsqlite3odbc.so") + ";Database=" + filepath.Join(t.TempDir(), "données.db")
}

// ODBCDriver returns the path of a driver that the system's packages provide, such as psqlodbcw.so.
func ODBCDriver(t T, file string) string {
	t.Helper()
	for _, folder := range []string{"/usr/lib/*/odbc", "/usr/lib64", "/usr/local/lib", "/opt/homebrew/lib"} {
		if found, _ := filepath.Glob(filepath.Join(folder, file)); len(found) > 0 {
			return found[0]
		}
	}
	t.Skipf("needs the ODBC driver %s; run: %s", file, SystemRemedy)
	return ""
}
