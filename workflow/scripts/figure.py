from glvpinn.studies.figure_job import draw_figure
from glvpinn.studies.logs import log_to

log_to(snakemake.log[0])
draw_figure(snakemake.params.task, *snakemake.input, snakemake.output)
