PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint manual

demo: .venv/installed
	$(BIN)/outplay solve tit-for-two-tats

test: .venv/installed-test
	$(BIN)/pytest -q -n auto --dist worksteal

lint: .venv/installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Runs every example, and every snippet in the README and docs/.
manual: .venv/installed-test
	$(BIN)/pytest -q -n auto --dist worksteal tests/manual

.venv/installed: pyproject.toml
	$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "outplay needs Python 3.11 or later")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/installed-%: .venv/installed
	$(BIN)/pip install --quiet --editable '.[$*]'
	touch $@
