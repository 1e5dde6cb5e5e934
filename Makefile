PYTHON ?= python3
BIN := .venv/bin

.PHONY: test test-opensearch lint

test: .venv/.dev
	$(BIN)/pytest

test-opensearch: .venv/.dev .venv/opensearch
	tests/with-opensearch.sh .venv/opensearch $(BIN)/pytest tests/documents/test_opensearch.py

.venv/opensearch: | $(BIN)/python
	micromamba create --yes --quiet --prefix "$(CURDIR)/$@" --channel conda-forge opensearch

.PHONY: papers
papers: .venv/.bench
	$(BIN)/python benchmarks/papers.py

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/python:
	$(PYTHON) -m venv .venv

# One stamp for each set of extras, renewed when the dependencies change.
.venv/.%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@
