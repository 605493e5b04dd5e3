VERSION := $(shell cat .python-version)
PYTHON ?= $(shell command -v python$(VERSION) || echo python3)
BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --quiet --python $(BIN)/python --constraint requirements.lock
# uv leaves compiling to the first import. Without that cache, every process takes three times as long to start.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test lint bench lock

run: .venv/has-core
	$(BIN)/trial-ledger serve

test: .venv/has-dev
	$(BIN)/pytest --numprocesses 2 --dist worksteal

lint: .venv/has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/has-dev .venv/has-peers
	$(BIN)/python -m benchmarks.peers

lock: $(BIN)/uv
	$(BIN)/uv pip compile --quiet --universal --python-version $(VERSION) --all-extras --upgrade \
		--no-header --no-annotate pyproject.toml --output-file requirements.lock

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet uv

.venv/has-%: pyproject.toml requirements.lock | $(BIN)/uv
	$(INSTALL) --editable '.$(filter-out [core],[$*])'
	touch $@
