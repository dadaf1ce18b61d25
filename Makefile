# Every target sets up .venv first. PYTHON must be 3.11 or newer.
PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable
CORPORA ?= ../shared/corpora

.PHONY: demo test bounds lint quality wheel bench clean

demo: .venv/.sortal
	@mkdir -p build
	$(BIN)/sortal train examples/tickets.csv -o build/tickets.sortal
	@printf '\nThe example is model-written and model-labelled: these figures say nothing of real data.\n\n'
	$(BIN)/sortal predict build/tickets.sortal examples/new-tickets.txt --format table

test: .venv/.dev
	$(BIN)/pytest -n auto

# Kernels are compiled afresh, and an index out of range raises an error.
bounds:
	NUMBA_BOUNDSCHECK=1 $(MAKE) test

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

quality: .venv/.sortal
	$(BIN)/python -m benchmarks.quality $(CORPORA) reuters21578 banking77 thucnews_zh

# Builds the wheel, installs it outside the checkout, and runs the main job there.
wheel: | $(BIN)/python
	$(BIN)/python tools/check_install.py --pinned --extras none

bench: .venv/.bench
	$(BIN)/python -m benchmarks $(CORPORA)

clean:
	rm -rf .venv build

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.sortal: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) .
	@touch $@

.venv/.dev .venv/.bench: .venv/.%: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) '.[$*]'
	@touch $@ .venv/.sortal
