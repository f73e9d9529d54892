from glvpinn.studies.datasets.plan import FITTING, VALIDATING, DatasetPlan
from glvpinn.studies.digest import templates_digest

with config_errors():
    DATASETS = DatasetPlan(SETTINGS, PLAN.folder)


rule get_dataset:
    """Download a public data set. This runs locally, since compute nodes often have no network."""
    output:
        directory(f"{RUN}/data/{{name}}"),
    log:
        f"{RUN}/logs/data/{{name}}.log",
    wildcard_constraints:
        name=r"\w+",
    localrule: True
    conda:
        "../envs/glvpinn.yaml"
    params:
        mirror=SETTINGS.mirror,
        code=code_digest("glvpinn.io.datasets.designs", "glvpinn.io.write"),
    script:
        "../scripts/dataset_get.py"


rule fit_dataset:
    input:
        lambda wildcards: DATASETS.sources[wildcards.dataset],
    output:
        multiext(f"{RUN}/datasets/{{dataset}}/{{method}}/", "parameters.csv", "fit.json", "fit.npz"),
    log:
        f"{RUN}/logs/datasets/{{dataset}}/{{method}}.fit.log",
    conda:
        "../envs/glvpinn.yaml"
    threads: 1
    resources:
        mem_mb=lambda wildcards, attempt: 4000 * attempt,
        runtime=lambda wildcards, attempt: 30 * attempt**2,
    params:
        task=lambda wildcards: DATASETS.task(wildcards.dataset, wildcards.method, FITTING),
    script:
        "../scripts/dataset_fit.py"


rule report_dataset:
    input:
        f"{RUN}/datasets/{{dataset}}/{{method}}/fit.npz",
    output:
        report(
            f"{RUN}/datasets/{{dataset}}/{{method}}/report.html",
            category="Data sets",
            labels={"data set": "{dataset}", "method": "{method}"},
        ),
    log:
        f"{RUN}/logs/datasets/{{dataset}}/{{method}}.report.log",
    localrule: True
    conda:
        "../envs/glvpinn.yaml"
    params:
        code=code_digest("glvpinn.report.page") + templates_digest(),
    script:
        "../scripts/dataset_report.py"


rule validate_dataset:
    input:
        lambda wildcards: DATASETS.sources[wildcards.dataset],
    output:
        f"{RUN}/scores/{{dataset}}/{{method}}.csv",
    log:
        f"{RUN}/logs/datasets/{{dataset}}/{{method}}.validate.log",
    conda:
        "../envs/glvpinn.yaml"
    threads: 1
    resources:
        mem_mb=lambda wildcards, attempt: 4000 * attempt,
        runtime=lambda wildcards, attempt: 120 * attempt**2,
    params:
        task=lambda wildcards: DATASETS.task(wildcards.dataset, wildcards.method, VALIDATING),
    script:
        "../scripts/dataset_validate.py"


rule forecast_table:
    input:
        [file for files in DATASETS.score_files().values() for file in files],
    output:
        report(
            f"{RUN}/tables/real_data_forecasts.csv",
            caption="../report/real_data_forecasts.rst",
            category="Tables",
            labels={"table": "real_data_forecasts"},
        ),
    log:
        f"{RUN}/logs/tables/real_data_forecasts.log",
    localrule: True
    conda:
        "../envs/glvpinn.yaml"
    params:
        files=DATASETS.score_files(),
        code=code_digest("glvpinn.evaluation.validation_summary"),
    script:
        "../scripts/dataset_table.py"
