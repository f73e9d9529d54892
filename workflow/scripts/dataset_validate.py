from glvpinn.studies.datasets.jobs import validate_dataset
from glvpinn.studies.logs import log_to

log_to(snakemake.log[0])
validate_dataset(snakemake.params.task, snakemake.output[0])
