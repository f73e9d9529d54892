rule table:
    """Score a table's fits against the truth."""
    input:
        lambda wildcards: PLAN.fit_files(wildcards.table),
    output:
        table=report(
            f"{RUN}/tables/{{table}}.csv",
            caption="../report/table.rst",
            category="Tables",
            labels={"table": "{table}"},
        ),
        details=directory(f"{RUN}/details/{{table}}"),
    log:
        f"{RUN}/logs/tables/{{table}}.log",
    wildcard_constraints:
        table=one_of(PLAN.tables),
    localrule: True
    conda:
        "../envs/glvpinn.yaml"
    params:
        task=lambda wildcards: PLAN.table_task(wildcards.table),
    script:
        "../scripts/table.py"


rule overview:
    """Gather every single fit, its estimates, and the coverage of every band."""
    input:
        lambda wildcards: [f"{RUN}/details/{table}" for table in PLAN.tables_of(CHOSEN)],
    output:
        fits=report(
            f"{RUN}/tables/all_fits.csv",
            caption="../report/all_fits.rst",
            category="Tables",
            labels={"table": "all_fits"},
        ),
        bands=report(
            f"{RUN}/tables/band_coverage.csv",
            caption="../report/band_coverage.rst",
            category="Tables",
            labels={"table": "band_coverage"},
        ),
        estimates=f"{RUN}/tables/estimates.csv.xz",
    log:
        f"{RUN}/logs/tables/overview.log",
    localrule: True
    conda:
        "../envs/glvpinn.yaml"
    params:
        code=code_digest("glvpinn.studies.overview_job"),
    script:
        "../scripts/overview.py"
