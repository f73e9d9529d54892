from glvpinn.studies.missing.plan import MissingPlan

with config_errors():
    MISSING = MissingPlan(SETTINGS, RUN)


rule missing_fit:
    """Fit one method to a block of simulations, and score its forecasts from unseen starts."""
    output:
        f"{RUN}/fits/{{job}}.npz",
    log:
        f"{RUN}/logs/fits/{{job}}.log",
    wildcard_constraints:
        job=one_of(MISSING.jobs),
    conda:
        "../envs/glvpinn.yaml"
    threads: 1
    resources:
        mem_mb=lambda wildcards, attempt: 1500 * attempt,
        runtime=lambda wildcards, attempt: (5 + len(MISSING.jobs[wildcards.job].simulations))
        * attempt**2,
    params:
        task=lambda wildcards: MISSING.task(wildcards.job),
    script:
        "../scripts/missing_fit.py"


rule missing_tables:
    input:
        MISSING.fit_files(),
    output:
        [
            report(
                table,
                caption="../report/missing_terms.rst",
                category="Beyond gLV",
                labels={"result": Path(table).stem},
            )
            for table in MISSING.tables()
        ],
    log:
        f"{RUN}/logs/tables/missing_terms.log",
    localrule: True
    conda:
        "../envs/glvpinn.yaml"
    params:
        task=MISSING.table_task(),
    script:
        "../scripts/missing_tables.py"


rule missing_figure:
    input:
        MISSING.tables()[1],
    output:
        report(
            f"{RUN}/figures/studyD_missing_terms.png",
            caption="../report/missing_terms.rst",
            category="Beyond gLV",
            labels={"result": "figure"},
        ),
        f"{RUN}/figures/studyD_missing_terms.pdf",
    log:
        f"{RUN}/logs/figures/missing_terms.log",
    localrule: True
    conda:
        "../envs/glvpinn.yaml"
    params:
        code=code_digest("glvpinn.report.missing_terms"),
    script:
        "../scripts/missing_figure.py"
