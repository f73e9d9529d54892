from glvpinn.studies.fit_job import run_task
from glvpinn.studies.logs import log_to

log_to(snakemake.log[0])
run_task(snakemake.params.task, snakemake.output[0])
