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

PAGE := server/barpoint_server/web/static
PAGE_TESTS := tests/server/web/static

# The web page and the JavaScript starter borrow the TypeScript sample's Prettier. It must leave the
# page's templates alone, since a line break in one is not a space.
prettier = $(call with,npm,$(MAKE) --silent -C clients/typescript node_modules/.installed && \
	clients/typescript/node_modules/.bin/prettier --print-width 100 --log-level warn $(1) \
	--embedded-language-formatting off $(PAGE) '!$(PAGE)/vendor' eslint.config.mjs \
	$(STARTERS)/javascript/bot.mjs)

# $(call libraries,DIR) packs the page's libraries into DIR, each as its .d.ts file lists it.
libraries = for name in preact fflate; do node_modules/.bin/esbuild --bundle --minify --format=esm \
	--log-level=warning < $(PAGE)/vendor/$$name.d.ts > $(1)/$$name.js || exit; done; \
	for name in preact htm fflate; do printf '\n%s %s\n\n' $$name \
	"$$(node -p "require('./package.json').devDependencies.$$name")"; \
	cat node_modules/$$name/LICENSE; done > $(1)/LICENSES.txt
AXE := $(call with,npm,build/axe/node_modules/axe-core)
PAGE_TOOLS := $(call with,npm,node_modules/.installed)

# The commit of each release. `make test-releases` holds today's code to what each of them did.
RELEASES := 6f65ae1

# How many games each of expert's networks is trained on. See docs/developers/expert.md.
WEIGHTS := clients/python/barpoint_client/expert/weights
SEED ?= 1
GAMES_grasshopper ?= 400000
GAMES_acey-deucey ?= 600000
GAMES_backgammon ?= 3000000

.PHONY: demo install samples test test-samples test-page test-releases train trainer bench soak screenshots lint format generate

demo: .venv/installed
	@$(BIN)/barpoint demo

install: .venv/installed

samples:
	@for language in $(SAMPLES); do $(MAKE) --silent -C clients/$$language build || exit; done

test: .venv/installed-dev
	$(PYTEST) --dist worksteal --ignore $(PAGE_TESTS) -m "not samples"

test-samples: .venv/installed-dev samples
	$(PYTEST) --dist worksteal -m samples tests/clients tests/server/support

test-page: .venv/installed-dev $(AXE)
	$(PYTEST) --dist loadfile $(PAGE_TESTS)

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

train: train-backgammon train-acey-deucey train-grasshopper

# The shipped weights are replaced only once the new ones are whole.
train-%: trainer
	training/target/release/train weights $* $(GAMES_$*) $(SEED) training/target/$*.f32
	cp training/target/$*.f32 $(WEIGHTS)/

trainer:
	cd training && cargo build --release --quiet

# See docs/developers/performance.md. OpenSpiel is only a baseline, so it stays out of .venv.
bench: .venv/installed-dev build/open-spiel
	PYTHONPATH=build/open-spiel $(BIN)/python -m tests.benchmarks $(BENCH)

build/open-spiel: | $(BIN)/python
	$(INSTALL) --no-deps --target $@ open-spiel==2.0.2

# See docs/developers/performance.md. For a short try: make soak SOAK="hold --bots 200 --seconds 20"
soak: .venv/installed-dev
	$(BIN)/python -m tests.soak $(SOAK)

# Every view of the page, into build/screenshots, with what the accessibility checker finds.
screenshots: .venv/installed-dev $(AXE)
	$(BIN)/python -m tests.screenshots $(SCREENSHOTS)

build/axe/node_modules/axe-core:
	npm install --prefix build/axe --no-audit --no-fund --no-package-lock axe-core@4.14.1

lint: .venv/installed-dev $(PAGE_TOOLS)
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
	$(call with,cargo,cd training && cargo fmt --check && cargo clippy --quiet -- --deny warnings)
	$(call prettier,--check)
ifdef PAGE_TOOLS
	node_modules/.bin/eslint --max-warnings 0 $(PAGE)
	node_modules/.bin/tsc
	@$(call libraries,build/generated)
	@diff -rq -x '*.d.ts' -x barpoint build/generated $(PAGE)/vendor \
		|| { echo "The page's libraries are out of date: run make generate"; exit 1; }
endif

format: .venv/installed-dev
	$(BIN)/ruff check --fix-only --quiet
	$(BIN)/ruff format --quiet
	$(BIN)/buf format --write proto
	$(call with,gofmt,gofmt -w $(STARTERS)/go)
	$(call with,rustfmt,rustfmt --edition 2021 $(STARTERS)/rust/bot.rs)
	$(call with,cargo,cd training && cargo fmt)
	$(call prettier,--write)

generate: .venv/installed-dev $(PAGE_TOOLS)
	$(BIN)/buf breaking proto --against $(BASELINE)
	$(BUF_IMAGE) $(BASELINE)
	$(call protoc,proto)
	$(if $(PAGE_TOOLS),$(call libraries,$(PAGE)/vendor))

node_modules/.installed: package.json
	npm install --no-audit --no-fund --ignore-scripts
	@touch $@

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Barpoint needs Python 3.11 or later: try make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable .
	@touch $@

# Most of the tools' modules are never imported, and compiling them all takes half of the time.
.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --no-compile --editable '.[dev]'
	@touch $@ .venv/installed
