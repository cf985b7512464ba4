PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed
# Two more than the cores, as the service's tests spend much of their time waiting.
WORKERS ?= $(shell expr $$(getconf _NPROCESSORS_ONLN) + 2)

# The tests start hundreds of processes, and each would otherwise compile our source again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: test test-all test-bounds test-install compiled lint docs messages demo run bench

test: $(INSTALLED)
	$(BIN)/pytest -n $(WORKERS) --dist worksteal -m "not exhaustive"

test-all: test-install
	$(BIN)/pytest -n $(WORKERS) --dist worksteal

test-bounds: $(INSTALLED)
	NUMBA_BOUNDSCHECK=1 $(BIN)/pytest tests/grib tests/propagation/test_kernels.py

test-install: $(INSTALLED)
	$(BIN)/python -m tests.install wheel

# Compiles our kernels and the tests' modules once, so that each worker need not.
compiled: $(INSTALLED)
	$(BIN)/python -c "from sondecast.grib import ccsds, group_sampler, jpeg2000; \
		from sondecast.maps import pictures; from sondecast.radio.kernels import horizons, rain, scores, summaries; \
		from sondecast.soaring.map import writer"
	$(BIN)/pytest --collect-only -qq | tail -1

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: $(INSTALLED)
	$(BIN)/python scripts/write_reference.py

messages: $(INSTALLED)
	$(BIN)/python scripts/write_catalogues.py

demo: $(INSTALLED)
	$(BIN)/sondecast demo

run: $(INSTALLED)
	$(BIN)/sondecast run $(if $(wildcard sondecast.toml),,--config examples/starter/sondecast.toml)

bench: $(INSTALLED)
	$(BIN)/python -m benchmarks

$(INSTALLED): pyproject.toml constraints.txt package.json $(wildcard scripts/*.js)
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --prefer-binary --constraint constraints.txt --editable ".[dev]"
	touch $@
