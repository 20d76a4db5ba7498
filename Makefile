PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint benchmarks

demo: .venv/demo.done
	$(BIN)/lookalike demo

test: lint
	$(BIN)/pytest --numprocesses auto --dist loadfile --quiet

lint: .venv/test.done
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmarks: .venv/test.done
	$(BIN)/pip install --quiet --group peers
	$(BIN)/python -m benchmarks $(ONLY)

.venv/pip.done:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet "pip>=25.1"
	touch $@

.venv/demo.done: pyproject.toml .venv/pip.done
	$(BIN)/pip install --quiet --editable ".[demo]"
	touch $@

.venv/test.done: pyproject.toml .venv/pip.done
	$(BIN)/pip install --quiet --group test --editable ".[cluster,demo,heic,neural]"
	touch $@
