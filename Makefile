PYTHON ?= python3
JOBS ?= 3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt

.PHONY: test test-all bench demo lint lab-setup docs constraints runtime-pins

test: .venv/installed-dev
	$(MAKE) -j2 lint lab-setup
	$(BIN)/pytest -n $(JOBS) --dist loadfile -ra -m 'not slow'

test-all: lint lab-setup
	sh tests/lab/install.sh softhsm2 chromium chromium-driver
	$(BIN)/python -m tests.lab --prepare-newer
	$(BIN)/pytest -n $(JOBS) --dist loadfile -ra

bench: .venv/installed-dev
	sh tests/lab/install.sh pdsh octocatalog-diff
	$(BIN)/python -m benchmarks $(BENCH)

demo: .venv/installed
	PATH="$(CURDIR)/$(BIN):$$PATH" sh examples/demo/run

lint: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

lab-setup: .venv/installed-dev
	sh tests/lab/install.sh
	$(BIN)/python -m tests.lab --prepare

docs: .venv/installed
	$(BIN)/python -m orchestrator.catalog.reference >docs/types.md

runtime-pins: .venv/installed
	$(BIN)/python -m orchestrator.runtime.pinning

# Pins the newest versions that pyproject.toml allows.
constraints:
	$(PYTHON) -m venv --clear .venv/newest
	.venv/newest/bin/pip install --quiet -e '.[dev]'
	.venv/newest/bin/pip list --format=freeze --exclude orch-fleet --exclude pip --exclude setuptools >constraints.txt
	rm -r .venv/newest

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("orch needs Python 3.11 or newer: try make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) -e .
	touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) -e '.[dev]'
	touch $@ .venv/installed
