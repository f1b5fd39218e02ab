# snakemake paper --profile profiles/slurm        See docs/cluster.md.
executor: slurm
jobs: 200
local-cores: 2
# Each further attempt doubles a job's memory and time.
retries: 2
latency-wait: 60
group-components:
  small-prepare: 8
  small-tune: 8
  small-fit: 8
# The small jobs in one cluster job take turns, so it needs the CPU and memory of only one.
resources:
  turn: 1
# default-resources:
#   slurm_account: my-account
#   slurm_partition: my-partition
