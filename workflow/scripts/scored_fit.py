from importlib import import_module

from glvpinn.studies.logs import log_to

log_to(snakemake.log[0])
import_module(snakemake.params.module).run_task(snakemake.params.task, snakemake.output[0])
