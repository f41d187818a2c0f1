PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-engines lint docs bench

demo: .venv/has-base
	$(BIN)/exactbayes fit bernoulli examples/signups.csv --y converted --by variant
	$(BIN)/exactbayes compare bernoulli examples/signups.csv --y converted --by variant

test: .venv/has-test
	$(BIN)/pytest -q -n auto

# Needs PostgreSQL, Java and Chromium: .ci/run shows how to install them.
test-engines: .venv/has-test .venv/has-postgres .venv/has-spark
	$(BIN)/pytest -q -m engines

lint: .venv/has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/has-base
	$(BIN)/python docs/generate.py

bench: .venv/has-bench .venv/has-test
	$(BIN)/python benchmarks/run.py $(ONLY)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/has-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".$(if $(filter base,$*),,[$*])"
	@$(BIN)/python -m compileall -q src
	@touch $@
