PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip --quiet --disable-pip-version-check
INSTALL := $(PIP) install -c constraints.txt
# More than two cores' worth, since a test spends much of its time waiting for other processes.
WORKERS ?= 4
PYTEST := $(BIN)/pytest --numprocesses $(WORKERS)

# The tests start hundreds of processes, which must not each compile the source again.
unexport PYTHONDONTWRITEBYTECODE

# $(call protoc,DIR) writes the Python code for proto/ into DIR.
protoc = PATH="$(CURDIR)/$(BIN):$$PATH" python -m grpc_tools.protoc -I proto --python_out=$(1) \
	--grpc_python_out=$(1) --mypy_out=quiet:$(1) --mypy_grpc_out=quiet:$(1) proto/barpoint/v1/*.proto

# The last accepted protocol. It is a file because a shallow clone has no history to compare with.
BASELINE := proto/baseline.binpb
BUF_IMAGE := $(BIN)/buf build proto --exclude-source-info --output

# The sample bots in other languages: those whose toolchain is installed.
with = $(if $(shell command -v $(1)),$(2))
SAMPLES := $(call with,go,go) $(call with,npm,typescript) $(call with,cargo,rust) $(call with,mvn,java)

# The bots that `barpoint new` writes. Their tests compile them with warnings as errors.
STARTERS := server/barpoint_server/files/starters

# The web page and the JavaScript starter borrow the TypeScript sample's Prettier.
prettier = $(call with,npm,$(MAKE) --silent -C clients/typescript node_modules/.installed && \
	clients/typescript/node_modules/.bin/prettier --print-width 100 --log-level warn $(1) \
	server/barpoint_server/web/static $(STARTERS)/javascript/bot.mjs)

# The commit of each release. `make test-releases` holds today's code to what each of them did.
RELEASES := 6f65ae1

.PHONY: demo install samples test test-releases bench soak lint format generate

demo: .venv/installed
	@$(BIN)/barpoint demo

install: .venv/installed

samples:
	@for language in $(SAMPLES); do $(MAKE) --silent -C clients/$$language build || exit; done

test: .venv/installed-dev samples
	$(PYTEST) --dist worksteal

test-releases: .venv/installed-dev $(RELEASES:%=build/releases/%/installed)
	TEST_RELEASES="$(RELEASES)" $(PYTEST) --dist loadfile tests/release

# A release's source, and an environment with nothing but that release and its own pins.
build/releases/%/installed: | $(BIN)/python
	@git cat-file -e '$*^{commit}' 2>/dev/null || { echo "Release $* is not in this folder's" \
		"git history: use a whole clone, or run git fetch --unshallow"; exit 1; }
	rm -rf $(@D) && mkdir -p $(@D)
	git archive --prefix source/ $* | tar -x -C $(@D)
	$(BIN)/python -m venv --without-pip $(@D)/venv
	$(PIP) --python $(@D)/venv install --no-compile -c $(@D)/source/constraints.txt \
		'$(@D)/source[postgres]'
	@touch $@

# See docs/developers/performance.md. OpenSpiel is only a baseline, so it stays out of .venv.
bench: .venv/installed-dev build/open-spiel
	PYTHONPATH=build/open-spiel $(BIN)/python -m tests.benchmarks $(BENCH)

build/open-spiel: | $(BIN)/python
	$(INSTALL) --no-deps --target $@ open-spiel==2.0.2

# See docs/developers/performance.md. For a short try: make soak SOAK="hold --bots 200 --seconds 20"
soak: .venv/installed-dev
	$(BIN)/python -m tests.soak $(SOAK)

lint: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/buf lint proto
	$(BIN)/buf breaking proto --against $(BASELINE)
	@$(BUF_IMAGE) - | cmp -s - $(BASELINE) \
		|| { echo "$(BASELINE) is out of date: run make generate"; exit 1; }
	$(BIN)/buf format --diff --exit-code proto
	@rm -rf build/generated && mkdir -p build/generated
	@$(call protoc,build/generated)
	@diff -rq -x '*.proto' -x '__*' build/generated/barpoint/v1 proto/barpoint/v1 \
		|| { echo "The generated code is out of date: run make generate"; exit 1; }
	@for language in $(SAMPLES); do $(MAKE) --silent -C clients/$$language lint || exit; done
	$(call with,gofmt,! gofmt -d $(STARTERS)/go 2>&1 | grep .)
	$(call with,rustfmt,rustfmt --edition 2021 --check $(STARTERS)/rust/bot.rs)
	$(call prettier,--check)

format: .venv/installed-dev
	$(BIN)/ruff check --fix-only --quiet
	$(BIN)/ruff format --quiet
	$(BIN)/buf format --write proto
	$(call with,gofmt,gofmt -w $(STARTERS)/go)
	$(call with,rustfmt,rustfmt --edition 2021 $(STARTERS)/rust/bot.rs)
	$(call prettier,--write)

generate: .venv/installed-dev
	$(BIN)/buf breaking proto --against $(BASELINE)
	$(BUF_IMAGE) $(BASELINE)
	$(call protoc,proto)

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Barpoint needs Python 3.11 or later: try make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable .
	@touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable '.[dev]'
	@touch $@ .venv/installed
