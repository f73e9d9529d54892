from glvpinn.studies.logs import log_to
from glvpinn.studies.mod.scoring import score_job

log_to(snakemake.log[0])
score_job(snakemake.params.task, snakemake.input[0], snakemake.output[0])
