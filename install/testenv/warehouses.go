package testenv

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// Warehouse is a running HiveServer2: Apache Hive's own, or the one that Spark has.
type Warehouse struct{ *Server }

// URL returns the address of the native route.
func (w Warehouse) URL() string { return fmt.Sprintf("hive://%s@127.0.0.1:%d/default", w.User, w.Port) }

// newJava prepares a server with a small, quickly started JVM. Its zone is not ours, so that tests notice if it leaks.
func newJava(t T, jars string) *Server {
	t.Helper()
	java := Program(t, "java")
	found, _ := filepath.Glob(filepath.Join(jars, "*.jar")) // sorted, so that the same copy of a class always wins
	if len(found) == 0 {
		t.Skipf("needs %s; run: %s", jars, UserRemedy)
	}
	s := newServer(t)
	s.private, s.quit = true, os.Kill
	s.write("hive-log4j2.properties", "appender.out.type=Console\nappender.out.name=out\nrootLogger.level=warn\nrootLogger.appenderRef.out.ref=out\n"+
		"logger.ready.name=org.apache.hive.service.cli.thrift.ThriftCLIService\nlogger.ready.level=info\n")
	s.command = []string{
		java, "-Xms512m", "-Xmx2g", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:ReservedCodeCacheSize=200m", "-XX:-UsePerfData",
		"-Djava.io.tmpdir=" + s.dir, "-Duser.timezone=America/New_York", "-Dfile.encoding=UTF-8", "-Djava.net.preferIPv4Stack=true",
		"-Dlog4j.configurationFile=" + s.path("hive-log4j2.properties"), "-cp", strings.Join(append([]string{s.dir}, found...), string(os.PathListSeparator)),
	}
	for _, opened := range strings.Fields("java.lang java.lang.invoke java.lang.reflect java.io java.net java.nio java.text java.time java.util " +
		"java.util.concurrent java.util.concurrent.atomic java.util.regex sun.nio.ch sun.nio.cs sun.security.action sun.util.calendar") {
		s.command = append(s.command, "--add-opens=java.base/"+opened+"=ALL-UNNAMED")
	}
	s.ready = "on port " + strconv.Itoa(s.Port)
	return s
}

// configure writes one of Hadoop's files of settings, which are given as name=value.
func (s *Server) configure(file string, settings ...string) {
	text := "<configuration>\n"
	for _, setting := range settings {
		name, value, _ := strings.Cut(setting, "=")
		text += "<property><name>" + name + "</name><value>" + value + "</value></property>\n"
	}
	s.write(file, text+"</configuration>\n")
}

func (s *Server) hiveSite(more ...string) {
	s.configure("hive-site.xml", append([]string{
		"hive.server2.thrift.bind.host=127.0.0.1", "hive.server2.thrift.port=" + strconv.Itoa(s.Port), "hive.server2.enable.doAs=false",
		"hive.exec.scratchdir=" + s.path("scratch"), "hive.server2.logging.operation.enabled=false",
	}, more...)...)
}

// Spark starts Spark's Thrift server, which computes in its own process and keeps its catalogue in memory.
// Settings, as name=value, override that.
func Spark(t T, settings ...string) Warehouse {
	t.Helper()
	s := newJava(t, Cache("venv", "lib", "python*", "site-packages", "pyspark", "jars"))
	s.hiveSite("javax.jdo.option.ConnectionURL=jdbc:derby:memory:metastore;create=true")
	for _, setting := range append([]string{
		"spark.master=local[2]", "spark.ui.enabled=false", "spark.driver.bindAddress=127.0.0.1", "spark.driver.host=127.0.0.1",
		"spark.sql.shuffle.partitions=2", "spark.sql.warehouse.dir=" + s.path("warehouse"), "spark.sql.catalogImplementation=in-memory",
	}, settings...) {
		s.command = append(s.command, "-D"+setting)
	}
	s.command = append(s.command, "org.apache.spark.sql.hive.thriftserver.HiveThriftServer2")
	s.Start()
	return Warehouse{s}
}

// Hive starts Apache Hive's HiveServer2, with a Derby metastore and Tez in its own process.
// Settings are given as name=value.
func Hive(t T, settings ...string) Warehouse {
	t.Helper()
	s := newJava(t, Cache("hive", "lib"))
	s.configure("tez-site.xml",
		"tez.local.mode=true", "tez.local.mode.without.network=true", "tez.ignore.lib.uris=true", "tez.runtime.optimize.local.fetch=true",
		"tez.staging-dir="+s.path("tez"), "tez.am.tez-ui.webservice.enable=false", "tez.runtime.io.sort.mb=8", "tez.runtime.unordered.output.buffer.size-mb=8",
		"tez.dag.recovery.enabled=false", "tez.am.task.max.failed.attempts=1", "tez.task.am.heartbeat.interval-ms.max=10", "tez.task.get-task.sleep.interval-ms.max=10",
		"tez.dag.status.pollinterval-ms=20", "tez.counters.max=5000")
	s.hiveSite(append([]string{
		"javax.jdo.option.ConnectionURL=jdbc:derby:memory:metastore;create=true", "datanucleus.schema.autoCreateAll=true",
		"hive.metastore.schema.verification=false", "hive.metastore.warehouse.dir=" + s.path("warehouse"),
		"hive.execution.engine=tez", "hive.user.install.directory=" + s.path("install"), "hive.server2.webui.port=-1",
		"hive.server2.tez.initialize.default.sessions=false", "hive.notification.event.poll.interval=0s", "hive.scheduled.queries.executor.enabled=false",
		"hive.server2.materializedviews.registry.impl=DUMMY", "hive.query.results.cache.enabled=false",
		"hive.stats.column.autogather=false", "hive.metastore.try.direct.sql=false", "hive.tez.dag.status.check.interval=20ms",
		"hive.tez.container.size=512", "hive.server2.sleep.interval.between.start.attempts=1s", "hive.server2.max.start.attempts=1",
	}, settings...)...)
	s.command = append(s.command, "org.apache.hive.service.server.HiveServer2")
	s.Start()
	return Warehouse{s}
}
