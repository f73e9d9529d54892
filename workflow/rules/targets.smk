with config_errors():
    CHOSEN = [study for study in PLAN.chosen(STUDIES) if STUDIES[study]]
TARGETS = [file for study in CHOSEN for file in STUDIES[study]]
if PLAN.tables_of(CHOSEN):
    TARGETS += rules.overview.output


# One target a study, as in `snakemake study_a`.
for study, files in STUDIES.items():

    rule:
        name:
            study
        input:
            files,


if "ablations" not in STUDIES:

    rule ablations:
        input:
            no_ablations,


rule publish:
    """Copy the results to `publish_to`. They are no rule's output, so no run can delete them."""
    input:
        TARGETS,
    log:
        f"{RUN}/logs/publish.log",
    localrule: True
    conda:
        "../envs/glvpinn.yaml"
    params:
        config=SETTINGS.model_dump_json(exclude={"mirror"}),
        studies={study: STUDIES[study] for study in CHOSEN},
        fits={study: FITS[study] for study in CHOSEN},
    script:
        "../scripts/publish.py"
