from glvpinn.studies.datasets.jobs import fit_dataset
from glvpinn.studies.logs import log_to

log_to(snakemake.log[0])
fit_dataset(snakemake.params.task, snakemake.output[0])
