with config_errors():
    CHOSEN = [study for study in PLAN.chosen(STUDIES) if STUDIES[study]]
TARGETS = [file for study in CHOSEN for file in STUDIES[study]]
if PLAN.tables_of(CHOSEN):
    TARGETS += rules.overview.output


# One target a study, as in `snakemake study_a`.
EMPTY = {
    "ablations": "there is no ablation. Add one under `methods`, as config/README.md shows.",
    "real_data": "there is no data set. Add --configfile config/real_data.yaml, or your own.",
}
for study in EMPTY | STUDIES:

    rule:
        name:
            study
        input:
            STUDIES.get(study) or refusing(EMPTY.get(study, f"{study} is given nothing to run.")),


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
