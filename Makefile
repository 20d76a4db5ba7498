PYTHON ?= python3
BIN := .venv/bin
OLDEST ?= .venv-oldest

.PHONY: demo test test-oldest lint benchmarks

demo: .venv/demo.done
	$(BIN)/lookalike demo

test: lint
	$(BIN)/pytest --numprocesses auto --dist loadfile --quiet

# With each dependency at its lower bound. Tests that need the neural or cluster extra are left out.
test-oldest:
	$(PYTHON) -m venv $(OLDEST)
	$(OLDEST)/bin/pip install --quiet "pip>=25.1"
	sed -n '/^dependencies/,/^neural/p' pyproject.toml | grep -oE '[a-z0-9-]+>=[a-z0-9.]+' | sed 's/>=/==/' > $(OLDEST)/bounds.txt
	$(OLDEST)/bin/pip install --quiet --constraint $(OLDEST)/bounds.txt --group pytest --editable ".[demo,heic]"
	NUMBA_CACHE_DIR=$(abspath $(OLDEST))/kernels $(OLDEST)/bin/pytest --quiet --ignore tests/test_docs.py $(ONLY)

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
	$(BIN)/pip install --quiet --prefer-binary --editable ".[demo]"
	touch $@

.venv/test.done: pyproject.toml .venv/pip.done
	$(BIN)/pip install --quiet --prefer-binary --group test --editable ".[cluster,demo,heic,neural]"
	touch $@
