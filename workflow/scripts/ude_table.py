from glvpinn.studies.logs import log_to
from glvpinn.studies.ude.tables import write_table

log_to(snakemake.log[0])
write_table(snakemake.params.task, snakemake.output[0])
