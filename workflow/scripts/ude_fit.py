import sys

from glvpinn.core.errors import InputError
from glvpinn.studies.logs import log_to
from glvpinn.studies.ude.job import run_task

log_to(snakemake.log[0])
try:
    run_task(snakemake.params.task, snakemake.output[0])
except InputError as error:
    # Checking a case needs JAX, so these mistakes cannot surface while the run is planned.
    print(f"Error in the config: {error}", file=sys.stderr)
    sys.exit(2)
