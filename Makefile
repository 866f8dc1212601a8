BIN := .venv/bin
UV := .cache/uv/bin/uv
LOCK := $(UV) pip compile pyproject.toml --universal --python-version $(shell cat .python-version) --generate-hashes --no-header --no-annotate -q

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
	$(LOCK) --upgrade -o requirements/serve.txt
	$(LOCK) --upgrade --extra train --group dev -c requirements/serve.txt -o requirements/test.txt

# Compiling ahead shortens the first start. For torch it would take longer than it saves.
.venv/serve.installed: COMPILE := --compile-bytecode

.venv/%.installed: requirements/%.txt pyproject.toml | $(BIN)/python
	$(UV) pip install -q --python $(BIN)/python $(COMPILE) -r $<
	$(UV) pip install -q --python $(BIN)/python --no-deps -e .
	@touch $@

# uv finds the Python that .python-version names, or downloads it.
$(BIN)/python: | $(UV)
	$(UV) venv -q --clear .venv

$(UV):
	python3 -m venv .cache/uv
	.cache/uv/bin/python -m pip install -q 'uv>=0.14'
