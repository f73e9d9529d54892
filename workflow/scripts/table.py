from glvpinn.studies.logs import log_to
from glvpinn.studies.table_job import write_table

log_to(snakemake.log[0])
write_table(snakemake.params.task, snakemake.output.table, snakemake.output.details)
