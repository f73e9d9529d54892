from glvpinn.io.datasets import get_dataset
from glvpinn.studies.logs import log_to

log_to(snakemake.log[0])
get_dataset(snakemake.wildcards.name, snakemake.output[0], snakemake.params.mirror)
