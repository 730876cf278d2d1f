PYTHON ?= python3
BIN := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)

.PHONY: demo test lint bench setup

# Render a small set, train on it, and leave pictures in outputs/demo.
demo: .venv/has-dev
	$(BIN)/python train.py experiment=demo

# Tests on real data run only if RGBZ_TEST_DATA names its folder.
test: .venv/has-dev
	$(BIN)/python -m pytest -q

lint: .venv/has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Time rgbz against its peers. `python -m benchmarks.speed --help` says what RUN and ARGS are.
bench: .venv/has-dev
	$(BIN)/python -m benchmarks.speed $(RUN) $(ARGS)

# Install every extra.
setup: .venv/has-all

.venv/has-%: pyproject.toml
	test -d .venv || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --editable '.[$*]'
	touch $@
