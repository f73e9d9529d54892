from snakemake.utils import min_version

min_version("9.0")


configfile: workflow.source_path("config/config.yaml")


report: "workflow/report/workflow.rst"


include: "workflow/rules/common.smk"
include: "workflow/rules/fits.smk"
include: "workflow/rules/tables.smk"
include: "workflow/rules/figures.smk"


# Each study's tables and figures.
STUDIES = PLAN.studies()


include: "workflow/rules/targets.smk"


rule all:
    default_target: True
    input:
        TARGETS,
