# Every target sets up what it needs. Only Python 3.11 to 3.14 has to be installed.

PYTHON ?= $(shell for python in python3 python3.13 python3.12 python3.11 python3.14 python; do \
	$$python -c 'import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 15))' 2>/dev/null \
	&& echo $$python && break; done)
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python tools/install.py --editable
# numpy 1.26 has wheels for Python 3.11 and 3.12 only.
OLDEST_PYTHON ?= python3.11
OLDEST ?= .venv-oldest
# A file's tests stay in one process, since they share trained models. Files go in the order of
# their names, which starts with the slow ones, in the browser. Otherwise those would come last.
PYTEST := -m pytest --numprocesses auto --maxprocesses 4 --dist loadfile --no-loadscope-reorder

.PHONY: run benchmark test test-oldest lint format clean

# Options go in ARGS: make run ARGS="--example loans"
run: $(VENV)/.installed
	$(BIN)/glassboost serve $(ARGS)

test: $(VENV)/.installed-test
	$(BIN)/python $(PYTEST) $(ARGS)

# The core, on the oldest versions that pyproject.toml allows.
test-oldest: $(OLDEST)/.installed
	NUMBA_CACHE_DIR=$(abspath $(OLDEST))/kernels $(OLDEST)/bin/python $(PYTEST) --ignore tests/browser $(ARGS)

lint: $(VENV)/.installed-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: $(VENV)/.installed-test
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

# ARGS names suites: make benchmark ARGS="explanations reading"
benchmark: $(VENV)/.installed-peers
	PYTHONPATH=$(VENV)/peers PEER_PYTHON=$(VENV)/peer-dashboard/bin/python \
		$(BIN)/python -m benchmarks $(ARGS)

clean:
	rm -rf $(VENV) $(OLDEST) build dist

$(BIN)/pip:
	$(if $(PYTHON),,$(error Glassboost needs Python 3.11 to 3.14. Install one (uv python install 3.13), or set PYTHON to its path))
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing Glassboost into $(VENV). This happens once, and takes a minute or two."
	$(INSTALL)
	@touch $@

$(VENV)/.installed-test: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) cluster test lint
	@touch $@ $(VENV)/.installed

$(OLDEST)/.installed: pyproject.toml
	$(OLDEST_PYTHON) -m venv --clear $(OLDEST)
	$(OLDEST)/bin/python tools/install.py --editable --oldest cluster test
	@touch $@

# The peers stay out of the product's environment. With their dependencies they would replace its XGBoost.
$(VENV)/.installed-peers: benchmarks/peers.txt $(VENV)/.installed-test
	$(BIN)/pip install --quiet --constraint constraints.txt --no-deps --upgrade \
		--target $(VENV)/peers --requirement benchmarks/peers.txt
	$(BIN)/python -m venv $(VENV)/peer-dashboard
	$(VENV)/peer-dashboard/bin/pip install --quiet explainerdashboard==0.5.8 'setuptools<81' xgboost-cpu
	@touch $@
