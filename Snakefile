from snakemake.utils import min_version

min_version("9.0")


report: "workflow/report/workflow.rst"


include: "workflow/rules/common.smk"
include: "workflow/rules/fits.smk"
include: "workflow/rules/tables.smk"
include: "workflow/rules/figures.smk"
include: "workflow/rules/scored.smk"
include: "workflow/rules/datasets.smk"
include: "workflow/rules/ude.smk"
include: "workflow/rules/mod.smk"


# What each study makes, and the fits that are published with it.
STUDIES = PLAN.studies() | {plan.target: plan.targets() for plan in SCORED}
STUDIES |= {"real_data": DATASETS.targets(), "ude": UDE.targets(), "mod": MOD.targets()}
FITS = {study: PLAN.fits_of(study) for study in STUDIES}
FITS |= {plan.target: plan.fit_files() for plan in SCORED}
FITS |= {"ude": UDE.fit_files(), "mod": MOD.fit_files()}


include: "workflow/rules/targets.smk"


rule all:
    default_target: True
    input:
        TARGETS,
