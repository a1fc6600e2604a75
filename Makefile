PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready

.PHONY: install test lint format generate demo clean
.PHONY: bench-app bench-commands bench-control bench-fleet bench-hpa bench-incidents bench-rabbitmq bench-simulate bench-soak bench-workers

install: $(READY)

$(READY): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

# The tests on the rig mostly wait for servers, so more workers than cores pay off.
test: lint
	$(BIN)/pytest --numprocesses 4 --dist loadfile

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: $(READY)
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .

# Rewrites the CRDs, the JSON Schema, the plain manifests and the reference pages.
generate: $(READY)
	$(BIN)/python -m tools.generators

demo: $(READY)
	$(BIN)/python -m tools.demo

bench-control: $(READY)
	$(BIN)/python -m tools.benchmarks.control $(TRACES) $(ARGS)

bench-app bench-commands bench-fleet bench-hpa bench-incidents bench-rabbitmq bench-simulate bench-soak bench-workers: bench-%: $(READY)
	$(BIN)/python -m tools.benchmarks.$* $(ARGS)

clean:
	rm -rf .venv .rig build dist
