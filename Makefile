PYTHON ?= python3
BIN := .venv/bin
UV := $(BIN)/uv
LOCK := $(UV) pip compile pyproject.toml --universal --python-version 3.11 --generate-hashes --no-header --no-annotate -q

.PHONY: serve install test lint bench models lock

serve: install
	$(BIN)/geoqa serve $(ARGS)

install: .venv/serve.installed

test: .venv/test.installed
	$(BIN)/pytest $(ARGS)

lint: .venv/test.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/test.installed
	$(BIN)/python -m benchmarks.latency

models: .venv/test.installed
	$(BIN)/geoqa train ner --out src/geoqa/ner/weights
	$(BIN)/geoqa train intent --out src/geoqa/intent/weights
	$(BIN)/geoqa train predicates --out src/geoqa/intent/weights
	$(BIN)/geoqa train passages --out src/geoqa/intent/weights

lock: $(UV)
	$(LOCK) -o requirements/serve.txt
	$(LOCK) --extra train --group dev -c requirements/serve.txt -o requirements/test.txt

# Compiling ahead shortens the first start. For torch it would take longer than it saves.
.venv/serve.installed: COMPILE := --compile-bytecode

.venv/%.installed: requirements/%.txt pyproject.toml | $(UV)
	$(UV) pip install -q --python $(BIN)/python $(COMPILE) -r $<
	$(UV) pip install -q --python $(BIN)/python --no-deps -e .
	@touch $@

$(UV):
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "geoqa needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install -q 'uv>=0.8'
