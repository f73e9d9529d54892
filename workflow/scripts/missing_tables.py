from glvpinn.studies.logs import log_to
from glvpinn.studies.missing.tables import write_tables

log_to(snakemake.log[0])
write_tables(snakemake.params.task, snakemake.output)
