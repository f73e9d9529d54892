import os
import sys
from contextlib import contextmanager
from pathlib import Path

from snakemake.common.configfile import load_configfile

from glvpinn.core.catalogue import merged
from glvpinn.core.errors import InputError
from glvpinn.studies.digest import code_digest, fits_folder
from glvpinn.studies.plan import Plan


@contextmanager
def config_errors():
    """Snakemake would print a traceback around the message, and exit with status 1."""
    try:
        yield
    except InputError as error:
        print(f"Error in the config: {error}", file=sys.stderr, flush=True)
        os._exit(2)


# Snakemake skips `configfile:` in a module that is given a config, so the defaults are merged here.
DEFAULTS = {}
for part in ("config", "ude", "mod"):
    DEFAULTS |= load_configfile(workflow.source_path(f"../../config/{part}.yaml"))
with config_errors():
    PLAN = Plan(merged(DEFAULTS, config))
SETTINGS = PLAN.config
RUN = str(PLAN.folder)
# For the report's front page.
config.update(run=SETTINGS.run, simulations=SETTINGS.simulations)


def one_of(names):
    """A wildcard constraint. Names hold only letters, digits, `_` and `-`."""
    return "|".join(names) or "(?!)"


def refusing(message):
    """An input function for a target that the config gives nothing to make."""

    def refuse(wildcards):
        with config_errors():
            raise InputError(message)

    return refuse


def reported(plan, file, label):
    """An output of Study D or F, marked for the report."""
    caption = f"../report/{plan.target}.rst"
    return report(file, caption=caption, category=plan.category, labels={"result": label})
