from glvpinn.studies.datasets.jobs import report_dataset
from glvpinn.studies.logs import log_to

log_to(snakemake.log[0])
report_dataset(snakemake.input[0], snakemake.output[0])
