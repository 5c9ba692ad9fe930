# demo and test need only Python 3.11 or later, git and make.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test examples lint install docs

demo: .venv/.installed
	$(BIN)/shippies-coord demo

test: .venv/.installed-dev
	$(BIN)/python -m pytest -q -n auto --dist worksteal

# These download their projects, and one needs typescript-language-server.
examples: .venv/.installed-dev
	$(BIN)/python -m pytest -q -n auto tests/online.py

lint: .venv/.installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

install: .venv/.installed-dev

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11 or later is needed: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	@touch $@

.venv/.installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[dev]'
	@touch $@ .venv/.installed

docs: .venv/.installed
	$(BIN)/typer --app app coordinator.cli utils docs --name shippies-coord --title Commands --output docs/cli.md
