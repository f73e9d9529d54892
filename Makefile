PYTHON ?= python3
CORES ?= 2
BIN := $(CURDIR)/.venv/bin
export PATH := $(BIN):$(PATH)

.PHONY: install demo test lint resume

install: .venv/installed

.venv/installed: requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --requirement requirements.txt --editable '.[workflow,test]'
	touch $@

demo: install
	$(BIN)/snakemake --configfile config/quick.yaml --cores $(CORES)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/snakefmt --check Snakefile workflow/rules
	$(BIN)/snakemake --lint

test: lint
	$(BIN)/pytest --numprocesses $(CORES) --dist loadfile

# Take the published fits as finished, so that a run computes only what they lack.
resume: install
	$(BIN)/python -m glvpinn.studies.resume results/published results/paper
