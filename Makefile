PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-opensearch lint bench papers

demo: .venv/.run
	mkdir -p demo
	$(BIN)/python examples/traffic.py demo/access.log
	$(BIN)/python examples/articles.py demo/articles.jsonl
	$(BIN)/python examples/baskets.py demo/baskets.csv
	$(BIN)/goeswith logs demo/access.log --limit 8
	$(BIN)/goeswith cluster demo/articles.jsonl
	$(BIN)/goeswith mine demo/baskets.csv --show rules --no-redundant --limit 8
	$(BIN)/goeswith logs demo/access.log -o demo/visits.html
	$(BIN)/goeswith cluster demo/articles.jsonl -o demo/topics.html

test: .venv/.dev
	$(BIN)/pytest

test-opensearch: .venv/.dev .venv/opensearch
	tests/with-opensearch.sh .venv/opensearch $(BIN)/pytest tests/documents/test_opensearch.py

.venv/opensearch: | $(BIN)/python
	micromamba create --yes --quiet --prefix "$(CURDIR)/$@" --channel conda-forge opensearch

bench: .venv/.bench
	$(BIN)/python benchmarks/engine.py --details
	$(BIN)/python benchmarks/engine.py --synthetic
	$(BIN)/python benchmarks/engine.py --top
	for script in mining_scale adapters levelwise mine_command logs logs_accuracy \
		clustering_speed fuzzy_c_means report; do $(BIN)/python benchmarks/$$script.py || exit; done

papers: .venv/.bench
	$(BIN)/python benchmarks/papers.py

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/python:
	$(PYTHON) -m venv --upgrade-deps .venv

# One stamp for each set of extras ("run" has none), renewed when the dependencies change.
.venv/.%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".$(if $(filter run,$*),,[$*])"
	touch $@
