BRIEF = "(?:no_data|ridge|spline)/"
BLOCK = r"[0-9a-f]+/[0-9a-f]+_s\d+-\d+_m\d+-\d+"


rule fit:
    """Fit one method to a block of simulations, which the job draws from their seeds."""
    output:
        f"{RUN}/fits/{{job}}.npz",
    log:
        f"{RUN}/logs/fits/{{job}}.log",
    wildcard_constraints:
        job=rf"(?!{BRIEF})\w+/{BLOCK}",
    conda:
        "../envs/glvpinn.yaml"
    threads: 1
    resources:
        mem_mb=lambda wildcards, attempt: PLAN.megabytes(wildcards.job) * attempt,
        runtime=lambda wildcards, attempt: PLAN.minutes(wildcards.job) * attempt**2,
    params:
        task=lambda wildcards: PLAN.task(wildcards.job),
    script:
        "../scripts/fit.py"


# These take a second, which is less than a cluster needs to start a job.
use rule fit as brief_fit with:
    wildcard_constraints:
        job=BRIEF + BLOCK,
    localrule: True
