PYTHON ?= python3
CORES ?= 2
BIN := $(CURDIR)/.venv/bin
export PATH := $(BIN):$(PATH)

.PHONY: install demo test test-slurm test-install lint verify resume reference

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

# Needs root and Debian's Slurm packages.
test-slurm: install
	tests/system/one_node_slurm.sh $(BIN)/pytest tests/system/check_slurm.py

# Needs a package index, conda or micromamba, and several GB.
test-install: install
	$(BIN)/pytest tests/system/check_install.py

# Refit a sample of the published fits with today's code.
verify: install
	$(BIN)/python -m glvpinn.studies.verify results/published

# Copy the published fits that pass that check to results/paper, so that a run adds to them.
resume: install
	$(BIN)/python -m glvpinn.studies.verify results/published results/paper

# Regenerate the config's reference and schema from the settings classes.
reference: install
	$(BIN)/python -m glvpinn.studies.reference docs/settings.md config/schema.json
