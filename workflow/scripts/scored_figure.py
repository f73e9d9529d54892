from importlib import import_module

from glvpinn.studies.logs import log_to

log_to(snakemake.log[0])
import_module(snakemake.params.module).draw_figure(snakemake.input[0], snakemake.output)
