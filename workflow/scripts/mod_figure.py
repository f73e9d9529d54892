from glvpinn.studies.logs import log_to
from glvpinn.studies.mod.figures import draw_figure

log_to(snakemake.log[0])
draw_figure(snakemake.wildcards.figure, snakemake.params.task, snakemake.output)
