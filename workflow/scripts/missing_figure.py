from glvpinn.studies.logs import log_to
from glvpinn.studies.missing.figure import draw_figure

log_to(snakemake.log[0])
draw_figure(snakemake.input[0], snakemake.output)
