from glvpinn.studies.datasets.jobs import summarise
from glvpinn.studies.logs import log_to

log_to(snakemake.log[0])
summarise(snakemake.params.files, snakemake.output[0])
