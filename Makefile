PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
PEERS := tests/node_modules/.bin
FRAMEWORKS := tests/hosts/drivers/frameworks
# The tests often wait, so more workers than cores pay. In the order of their names, the long files do not come last.
PYTEST := $(BIN)/python -m pytest --dist loadfile --no-loadscope-reorder --ignore tests/container --ignore tests/corpus
export PATH := $(BIN):$(PATH)

.PHONY: run test-fast snapshots test test-corpus test-container grid bench docs screenshots lint format setup

run: .venv/.runs
	$(BIN)/debug-server $(ARGS)

# Needs Python alone. tests/tiers.py says which tests it leaves out.
test-fast: .venv/.fast-tests
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(PYTEST) -n 3 --fast $(ARGS)

snapshots: .venv/.fast-tests
	$(BIN)/python -m pytest -q tests/snapshots --snapshot-update

test: setup lint
	$(PYTEST) -n 4 $(ARGS)

# Other people's servers and apps, working and broken: see CONTRIBUTING.md. In the whole browser, as most users run it.
test-corpus: export DEBUG_SERVER_CHROMIUM ?= $(shell command -v chromium)
test-corpus: setup tests/corpus/node_modules/.installed tests/corpus/.venv/.installed
	$(BIN)/python -m pytest -n 2 tests/corpus $(ARGS)

# Needs root on Debian: it installs buildah, and makes its base image from Debian's packages.
test-container: setup
	$(BIN)/python -m pytest tests/container

# Real hosts against the catalogue: see docs/reference/host-grid.md.
grid: setup $(FRAMEWORKS)/node_modules/.installed $(FRAMEWORKS)/.venv/.installed
	$(BIN)/python -m tests.hosts.grid $(ARGS)

bench: setup
	@command -v wrk >/dev/null || { echo "The benchmark needs wrk. On Debian: apt-get install wrk" >&2; exit 1; }
	$(BIN)/python -m tests.bench $(ARGS)

docs: .venv/.runs
	$(BIN)/python docs/generate.py

screenshots: setup
	$(BIN)/python -m docs.screenshots

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(PEERS)/biome check --error-on-warnings
	$(PEERS)/tsc -p tests/tsconfig.json

format: setup
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .
	$(PEERS)/biome check --write

setup: .venv/.tests tests/node_modules/.installed
	tests/support/install-chromium.sh
	tests/support/install-firefox.sh

.venv/.runs: pyproject.toml
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/.fast-tests: .venv/.runs
	$(BIN)/python -m pip install --quiet --editable '.[test]'
	touch $@

.venv/.tests: .venv/.fast-tests
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@

tests/node_modules/.installed $(FRAMEWORKS)/node_modules/.installed: %/node_modules/.installed: %/package.json | .venv/.tests
	cd $* && $(BIN)/npm install --no-package-lock --no-audit --no-fund --loglevel=error
	touch $@

# Without peer dependencies: Skybridge names its development tools as one.
tests/corpus/node_modules/.installed: tests/corpus/package.json | .venv/.tests
	cd tests/corpus && $(BIN)/npm install --no-package-lock --no-audit --no-fund --loglevel=error \
		--legacy-peer-deps --ignore-scripts
	touch $@

tests/corpus/.venv/.installed: tests/corpus/requirements.txt | .venv/.tests
	$(BIN)/python -m venv --without-pip $(@D)
	$(BIN)/python -m pip --python $(@D)/bin/python install --quiet --requirement $<
	touch $@

$(FRAMEWORKS)/.venv/.installed: $(FRAMEWORKS)/requirements.txt pyproject.toml | .venv/.tests
	$(BIN)/python -m venv --without-pip $(@D)
	$(BIN)/python -m pip --python $(@D)/bin/python install --quiet --editable . --requirement $<
	touch $@
