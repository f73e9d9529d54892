# Each rule states its own memory and run time, and asks for more on a retry.
# Add your site's `slurm_account` and `slurm_partition` under default-resources.
executor: slurm
jobs: 200
retries: 2
latency-wait: 60
local-cores: 2
default-resources:
  mem_mb: 2000
  runtime: 30
