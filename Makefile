# make demo, lab, build and test are the ones to start with; docs/contributing.md lists the rest.

TOOLS   := $(or $(ROWMILL_TOOLS),$(HOME)/.cache/rowmill-dev)
VERSION := $(shell git describe --tags --always --dirty 2>/dev/null)
# With unixODBC's headers and a C compiler, ODBC is linked in. Otherwise it is loaded at first use.
TAGS    ?= $(shell [ "$$(go env CGO_ENABLED)" = 1 ] && echo '\#include <sql.h>' | $(CC) -E - >/dev/null 2>&1 && echo odbc)

# The operators' transcripts run again under the race detector, which needs cgo.
RACE_TESTS = [ "$$(go env CGO_ENABLED)" != 1 ] || go test -json -race -timeout 20m ./dataflow/internal/sqltest -run 'TestCorpus$$'
FUZZTIME  ?= 10m

.PHONY: build demo lab test lint generate notebooks bench fuzz differential dist clean

build:
	go build -tags '$(TAGS)' -ldflags '-X main.version=$(VERSION)' -o bin/rowmill ./cmd/rowmill

demo: build
	@mkdir -p out
	@bin/rowmill run notebooks/flights.ipynb --html out/flights.html
	@echo "The report is at $(CURDIR)/out/flights.html"

lab: build
	@install/lab.sh $(CURDIR)/bin/rowmill $(CURDIR)/notebooks

test:
	@install/tools.sh || echo 'Some tools could not be fetched; the tests that need them will be skipped.'
	@{ go test -json -timeout 40m ./...; $(RACE_TESTS); } | go run ./install/testreport $(REPORT)

lint:
	@install/lint.sh

generate:
	go generate ./...

notebooks: build
	for notebook in notebooks/*.ipynb; do bin/rowmill run $$notebook -o $$notebook >/dev/null || exit; done

bench:
	install/tools.sh
	$(TOOLS)/venv/bin/pip install --quiet --upgrade duckdb polars
	go run ./bench/engine $(ARGS)

fuzz:
	install/fuzz.sh $(FUZZTIME)

differential:
	install/tools.sh
	ROWMILL_QUERIES=10000 go test -count 1 -timeout 2h ./dataflow/internal/sqltest -run Random
	ROWMILL_TRIALS=10000 go test -count 1 -timeout 2h ./dataflow/internal/exec -run Agrees
	ROWMILL_PROGRAMS=2000 go test -count 1 -timeout 2h ./kernel/internal/session -run RandomPrograms
	ROWMILL_PIPELINES=5000 go test -count 1 -timeout 2h ./connectors/database
	ROWMILL_PIPELINES=100 go test -count 1 -timeout 2h ./connectors/database/hive

dist:
	install/dist.sh $(or $(VERSION),unreleased) $(TARGETS)

clean:
	rm -rf bin dist out
