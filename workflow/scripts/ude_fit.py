from glvpinn.studies.logs import log_to
from glvpinn.studies.ude.fitting import run_task

log_to(snakemake.log[0])
run_task(snakemake.params.task, snakemake.output[0])
