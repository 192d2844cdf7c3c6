PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
PEERS := tests/node_modules/.bin
export PATH := $(BIN):$(PATH)

.PHONY: run test test-corpus test-container bench docs lint format setup

run: .venv/.runs
	$(BIN)/debug-server $(ARGS)

test: setup lint
	$(BIN)/python -m pytest -n 2 --dist loadfile --ignore tests/container --ignore tests/corpus $(ARGS)

# Other people's servers and apps, working and broken: see docs/corpus.md.
test-corpus: setup tests/corpus/node_modules/.installed tests/corpus/.venv/.installed
	$(BIN)/python -m pytest -n 2 tests/corpus $(ARGS)

# Needs root on Debian: it installs buildah, and makes its base image from Debian's packages.
test-container: setup
	$(BIN)/python -m pytest tests/container

bench: setup
	$(BIN)/python -m tests.bench $(ARGS)

docs: .venv/.runs
	$(BIN)/python docs/generate.py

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

.venv/.tests: .venv/.runs
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@

tests/node_modules/.installed: tests/package.json | .venv/.tests
	cd tests && $(BIN)/npm install --no-package-lock --no-audit --no-fund --loglevel=error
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
