# `make run` and `make test` need only Python 3.11 to 3.13; they set up .venv first.
PYTHON ?= python3
CORES ?= all
STUDY ?=
VENV := .venv
BIN := $(VENV)/bin
INSTALLED := $(VENV)/.installed

.PHONY: run test test-slow pins bench test-cluster test-oldest lint docs install extras

run: $(INSTALLED)
	$(BIN)/python -m snakemake $(STUDY) --cores $(CORES)

test: $(INSTALLED)
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/python -m pytest -n 2 --dist loadfile -m 'not slow'

test-slow: $(INSTALLED)
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/python -m pytest -n 2 --dist loadfile -m slow

# After a method is added, or its `version` raised. A pin of the current version is never replaced.
pins: $(INSTALLED)
	ILSVM_REPIN=1 $(BIN)/python -m pytest -q tests/baselines/test_method_contract.py -k 'pinned and $(or $(METHOD),pinned)'

bench: $(INSTALLED)
	$(BIN)/python -m benchmarks

test-cluster: $(INSTALLED)
	bash tests/cluster/with-slurm.sh $(BIN)/python -m pytest tests/cluster

test-oldest:
	$(PYTHON) -m venv $(VENV)-oldest
	$(VENV)-oldest/bin/python -m pip install --quiet --disable-pip-version-check -r requirements-oldest.txt -e '.[workflow]' pytest pytest-xdist hypothesis
	$(VENV)-oldest/bin/python -m pip install --quiet --disable-pip-version-check --no-deps $$(grep -o 'snakemake.*slurm==.*' requirements-oldest.txt)
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(VENV)-oldest/bin/python -m pytest -n 2 -k 'not pinned_to and not are_pinned' tests/estimators tests/kernel tests/baselines tests/study/test_rules.py tests/study/test_invalidation.py

docs: extras
	$(BIN)/python -m mkdocs build

lint: $(INSTALLED)
	$(BIN)/python -m ruff check .
	$(BIN)/python -m ruff format --check .
	$(BIN)/python -m mypy
	$(BIN)/lint-imports --no-cache
	PATH="$(BIN):$$PATH" snakefmt --check Snakefile workflow
	$(BIN)/python -m snakemake --lint

install: $(INSTALLED)

# The third-party rivals, and the tools that build the docs.
extras: $(INSTALLED)
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -r requirements.txt -r requirements-extras.txt

# pip compiles bytecode as it installs, which every workflow job then gains from.
$(INSTALLED): requirements.txt pyproject.toml
	@$(PYTHON) workflow/check_platform.py
	test -x $(BIN)/pip || $(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -r requirements.txt
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --no-deps -e .
	touch $@
