PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin

.PHONY: demo test quick-test benchmark docs

demo: .venv/installed
	$(BIN)/yukawalab run dijet --scale quick
	$(BIN)/yukawalab run tau-cp --scale quick
	@echo "Open runs/dijet-quick/report.html and runs/tau-cp-quick/report.html"

test: .venv/installed
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest --numprocesses 2 --dist loadfile

quick-test: .venv/installed
	$(BIN)/pytest --numprocesses 2 --dist loadfile -m "not whole_run"

benchmark: .venv/installed
	$(BIN)/python -m benchmarks

docs: .venv/installed
	$(BIN)/python docs/make_reference.py

.venv/installed: pyproject.toml constraints.txt .python-version
	$(PYTHON) -m venv --clear .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@
