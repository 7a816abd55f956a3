# Needs only Python 3.11 or newer. Everything else is installed into .venv or ~/.cache/pipefit.
PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed
# Many tests wait for a server, so three workers keep even two cores busy.
PYTEST_FLAGS ?= --numprocesses=3 --dist=loadfile
# These tests mostly wait for pods.
E2E_FLAGS ?= --numprocesses=6 --dist=load --maxschedchunk=1
SOAK_MINUTES ?= 45
LOCK := $(BIN)/uv pip compile pyproject.toml --quiet --universal --python-version=3.11 --no-header --no-annotate

.PHONY: help install test lint docs generate demo e2e soak bench lock

help:  ## list the targets
	@awk -F ':.*## ' '/^[a-z0-9]+:.*## / {printf "make %-9s %s\n", $$1, $$2}' Makefile

install: $(INSTALLED)  ## set up .venv, with pipefit in .venv/bin

$(INSTALLED): pyproject.toml requirements/dev.txt
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("pipefit needs Python 3.11 or newer: try make PYTHON=python3.11")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --no-deps --requirement requirements/dev.txt
	$(BIN)/pip install --quiet --no-deps --no-build-isolation --editable .
	touch $@

demo: install  ## size a pipeline on a throwaway control plane
	@$(BIN)/python examples/quickstart/demo.py

test: install  ## run every test that needs no cluster of yours
	$(BIN)/pytest --ignore=tests/e2e $(PYTEST_FLAGS)

lint: install  ## run ruff, mypy and import-linter
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: install  ## build the manual into dist/manual; a broken link fails
	$(BIN)/mkdocs build --strict

generate: install  ## write the CRDs, the admission policy, the chart's copies and the reference pages
	$(BIN)/python -m pipefit.cli.generate
	rm -f deploy/helm/pipefit/generated/*.yaml
	cp crds/size*.yaml deploy/admission-policy.yaml deploy/helm/pipefit/generated/

e2e: install  ## run pods on a cluster with Argo that you name (see docs/explanation/testing.md)
	$(BIN)/pytest tests/e2e --ignore=tests/e2e/installing $(E2E_FLAGS)
	$(BIN)/pytest tests/e2e/installing

soak: install  ## 45 minutes of everything at once on that cluster, while the operator is killed
	PIPEFIT_E2E_SOAK_MINUTES=$(SOAK_MINUTES) $(BIN)/pytest -s tests/e2e/soak

bench: install  ## measure rendering, the operator and the commands
	$(BIN)/python -m benchmarks.rendering
	$(BIN)/python -m benchmarks.throughput
	$(BIN)/python -m benchmarks.loads

lock: install  ## pin requirements/ from pyproject.toml; LOCK_FLAGS=--upgrade moves the pins
	$(LOCK) $(LOCK_FLAGS) --all-extras --group=dev --output-file=requirements/dev.txt
	$(LOCK) --upgrade --constraints=requirements/dev.txt --excludes=requirements/operator-excludes.txt --output-file=requirements/operator.txt
