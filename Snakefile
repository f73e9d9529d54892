from snakemake.utils import min_version

min_version("9.0")


configfile: workflow.source_path("config/config.yaml")
configfile: workflow.source_path("config/ude.yaml")


report: "workflow/report/workflow.rst"


include: "workflow/rules/common.smk"
include: "workflow/rules/fits.smk"
include: "workflow/rules/tables.smk"
include: "workflow/rules/figures.smk"
include: "workflow/rules/ude.smk"


# Each study's tables and figures.
STUDIES = PLAN.studies() | {"ude": UDE_TARGETS}


include: "workflow/rules/targets.smk"


rule all:
    default_target: True
    input:
        TARGETS,
