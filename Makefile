PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin

.PHONY: search test faults gpu lint

search: .venv/installed
	$(BIN)/python -m nas.search --space steel

test: .venv/installed
	$(BIN)/python -m pytest -n 2 --dist loadfile

faults: .venv/installed
	$(BIN)/python -m pytest -s tests/faults
	$(BIN)/python -m pytest -m long

# It takes whichever Python is active, and needs no Ray.
gpu:
	python3 -m pytest -k cuda tests/trials/test_cuda.py tests/trials/test_training.py
	PYTHONPATH=. python3 benchmarks/trial_speed.py --data "$(DATA)" --quick --device cuda --peer-seconds 120

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet -e '.[dev]'
	touch $@
