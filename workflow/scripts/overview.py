from glvpinn.studies.logs import log_to
from glvpinn.studies.overview_job import write_overview

log_to(snakemake.log[0])
write_overview(snakemake.input, **snakemake.output)
