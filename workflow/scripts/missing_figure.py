from glvpinn.report.missing_terms import draw_figure
from glvpinn.studies.logs import log_to

log_to(snakemake.log[0])
draw_figure(snakemake.input[0], snakemake.output)
