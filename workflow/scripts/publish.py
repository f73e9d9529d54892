from glvpinn.studies.logs import log_to
from glvpinn.studies.publish import publish

log_to(snakemake.log[0])
publish(snakemake.input, **snakemake.params)
