from glvpinn.studies.mod.plan import FIGURES as MOD_FIGURES, ModPlan

with config_errors():
    MOD = ModPlan(SETTINGS.mod, SETTINGS.seed, RUN)


rule mod_fit:
    """Make one kind of ensemble for a block of pairs. All kinds but `standard` start from it."""
    input:
        # A job's name hashes its source's settings, so the age of a copied file says nothing.
        ancient(lambda wildcards: MOD.sources(wildcards.job)),
    output:
        f"{RUN}/fits/{fits_folder('mod')}/{{job}}.npz",
    log:
        f"{RUN}/logs/fits/mod/{{job}}.log",
    wildcard_constraints:
        job=one_of(MOD.jobs),
    conda:
        "../envs/glvpinn.yaml"
    threads: 1
    resources:
        mem_mb=lambda wildcards, attempt: 2000 * attempt,
        runtime=lambda wildcards, attempt: 5 * (1 + len(MOD.jobs[wildcards.job].pairs)) * attempt,
    params:
        task=lambda wildcards: MOD.task(wildcards.job),
    script:
        "../scripts/mod_fit.py"


rule mod_score:
    """Compare a job's ensembles with the true system."""
    input:
        lambda wildcards: MOD.file(wildcards.job),
    output:
        f"{RUN}/details/mod/{{job}}.npz",
    log:
        f"{RUN}/logs/scores/mod/{{job}}.log",
    wildcard_constraints:
        job=one_of(MOD.jobs),
    conda:
        "../envs/glvpinn.yaml"
    threads: 1
    resources:
        mem_mb=lambda wildcards, attempt: 2000 * attempt,
        runtime=lambda wildcards, attempt: 10 * attempt,
    params:
        task=MOD.scoring_task(),
    script:
        "../scripts/mod_score.py"


rule mod_tables:
    input:
        MOD.score_files(),
    output:
        [
            report(
                table,
                caption="../report/mod_table.rst",
                category="MOD ensembles",
                labels={"result": Path(table).stem},
            )
            for table in MOD.tables()
        ],
    log:
        f"{RUN}/logs/tables/mod.log",
    localrule: True
    conda:
        "../envs/glvpinn.yaml"
    params:
        task=MOD.summary_task(),
    script:
        "../scripts/mod_tables.py"


rule mod_figure:
    input:
        lambda wildcards: MOD.score_files(wildcards.figure),
    output:
        report(
            f"{RUN}/figures/mod_{{figure}}.png",
            caption="../report/mod_figure.rst",
            category="MOD ensembles",
            labels={"result": "{figure}"},
        ),
        f"{RUN}/figures/mod_{{figure}}.pdf",
    log:
        f"{RUN}/logs/figures/mod_{{figure}}.log",
    wildcard_constraints:
        figure=one_of(MOD_FIGURES),
    localrule: True
    conda:
        "../envs/glvpinn.yaml"
    params:
        task=lambda wildcards: MOD.summary_task(wildcards.figure),
    script:
        "../scripts/mod_figure.py"
