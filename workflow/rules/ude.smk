from glvpinn.studies.ude.plan import UdePlan

with config_errors():
    UDE = UdePlan(SETTINGS.ude, SETTINGS.seed, RUN)


rule ude_fit:
    """Train all starts of one recipe on one data set, at a few penalty weights."""
    output:
        f"{RUN}/fits/{fits_folder('ude')}/{{job}}.npz",
    log:
        f"{RUN}/logs/fits/ude/{{job}}.log",
    wildcard_constraints:
        job=one_of(UDE.jobs),
    conda:
        "../envs/glvpinn.yaml"
    threads: 1
    resources:
        mem_mb=lambda wildcards, attempt: 2000 * attempt,
        runtime=lambda wildcards, attempt: 5 * (1 + len(UDE.jobs[wildcards.job].weights)) * attempt,
    params:
        task=lambda wildcards: UDE.task(wildcards.job),
    script:
        "../scripts/ude_fit.py"


rule ude_table:
    """Summarise the starts of each setting in one row."""
    input:
        lambda wildcards: UDE.table_files(wildcards.table),
    output:
        report(
            f"{RUN}/tables/ude_{{table}}.csv",
            caption="../report/ude_table.rst",
            category="Universal differential equations",
            labels={"result": "{table}"},
        ),
    log:
        f"{RUN}/logs/tables/ude_{{table}}.log",
    wildcard_constraints:
        table=one_of(UDE.tables),
    localrule: True
    conda:
        "../envs/glvpinn.yaml"
    params:
        task=lambda wildcards: UDE.table_task(wildcards.table),
    script:
        "../scripts/ude_table.py"


rule ude_figure:
    """Draw a figure from the saved scores and networks."""
    input:
        lambda wildcards: UDE.figure_files(wildcards.figure),
    output:
        report(
            f"{RUN}/figures/ude_{{figure}}.png",
            caption="../report/ude_figure.rst",
            category="Universal differential equations",
            labels={"result": "{figure}"},
        ),
        f"{RUN}/figures/ude_{{figure}}.pdf",
    log:
        f"{RUN}/logs/figures/ude_{{figure}}.log",
    wildcard_constraints:
        figure=one_of(UDE.figures),
    localrule: True
    conda:
        "../envs/glvpinn.yaml"
    params:
        task=lambda wildcards: UDE.figure_task(wildcards.figure),
        kind=lambda wildcards: UDE.figures[wildcards.figure][0].kind,
    script:
        "../scripts/ude_figure.py"
