# Each target makes .venv first, if it has to.
PYTHON ?= python3
BIN = .venv/bin

.PHONY: demo test lint pictures

demo: .venv/installed
	$(BIN)/tracer render book/reflections -o reflections.png

test: .venv/installed-dev
	$(BIN)/pytest

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

pictures: .venv/installed-dev
	$(BIN)/python docs/make_pictures.py

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable ".[all,dev]"
	touch .venv/installed $@
