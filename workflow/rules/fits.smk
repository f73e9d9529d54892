rule fit:
    """Fit one method to a block of simulations, which the job draws from their seeds."""
    output:
        f"{RUN}/fits/{{job}}.npz",
    log:
        f"{RUN}/logs/fits/{{job}}.log",
    wildcard_constraints:
        job=r"\w+/[0-9a-f]+/[0-9a-f]+_s\d+-\d+_m\d+-\d+",
    conda:
        "../envs/glvpinn.yaml"
    threads: 1
    resources:
        mem_mb=lambda wildcards, attempt: 1500 * attempt,
        runtime=lambda wildcards, attempt: PLAN.minutes(wildcards.job) * attempt**2,
    params:
        task=lambda wildcards: PLAN.task(wildcards.job),
    script:
        "../scripts/fit.py"
