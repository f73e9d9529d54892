from glvpinn.studies.missing.plan import MissingPlan
from glvpinn.studies.verdicts.plan import VerdictPlan

with config_errors():
    SCORED = [MissingPlan(SETTINGS, RUN), VerdictPlan(SETTINGS, RUN)]
PLAN_OF = {job: plan for plan in SCORED for job in plan.jobs}


rule scored_fit:
    """Fit one method to a block of simulations of Study D or F, and keep only the scores."""
    output:
        f"{RUN}/fits/{{job}}.npz",
    log:
        f"{RUN}/logs/fits/{{job}}.log",
    wildcard_constraints:
        job=one_of(PLAN_OF),
    conda:
        "../envs/glvpinn.yaml"
    threads: 1
    resources:
        mem_mb=lambda wildcards, attempt: 1500 * attempt,
        runtime=lambda wildcards, attempt: PLAN_OF[wildcards.job].minutes(wildcards.job)
        * attempt**2,
    params:
        module=lambda wildcards: PLAN_OF[wildcards.job].module("fitting"),
        task=lambda wildcards: PLAN_OF[wildcards.job].task(wildcards.job),
    script:
        "../scripts/scored_fit.py"


for plan in SCORED:

    rule:
        name:
            f"{plan.target}_tables"
        input:
            plan.fit_files(),
        output:
            [reported(plan, table, Path(table).stem) for table in plan.tables()],
        log:
            f"{RUN}/logs/tables/{plan.table}.log",
        localrule: True
        conda:
            "../envs/glvpinn.yaml"
        params:
            module=plan.module("tables"),
            task=plan.table_task(),
        script:
            "../scripts/scored_tables.py"

    rule:
        name:
            f"{plan.target}_figure"
        input:
            plan.tables()[1],
        output:
            reported(plan, plan.figures()[0], "figure"),
            plan.figures()[1],
        log:
            f"{RUN}/logs/figures/{plan.table}.log",
        localrule: True
        conda:
            "../envs/glvpinn.yaml"
        params:
            module=plan.figure_module,
            code=code_digest(plan.figure_module),
        script:
            "../scripts/scored_figure.py"
