rule figure:
    """Draw a figure from a saved table."""
    input:
        table=lambda wildcards: f"{RUN}/tables/{PLAN.figures[wildcards.figure].table}.csv",
        details=lambda wildcards: f"{RUN}/details/{PLAN.figures[wildcards.figure].table}",
    output:
        report(
            f"{RUN}/figures/{{figure}}.png",
            caption="../report/figure.rst",
            category="Figures",
            labels={"figure": "{figure}"},
        ),
        f"{RUN}/figures/{{figure}}.pdf",
    log:
        f"{RUN}/logs/figures/{{figure}}.log",
    wildcard_constraints:
        figure=one_of(PLAN.figures),
    localrule: True
    conda:
        "../envs/glvpinn.yaml"
    params:
        task=lambda wildcards: PLAN.figure_task(wildcards.figure),
        kind=lambda wildcards: PLAN.figures[wildcards.figure].kind,
    script:
        "../scripts/figure.py"
