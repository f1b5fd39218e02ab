# For other schedulers; as written, for PBS Pro. See docs/cluster.md.
executor: cluster-generic
cluster-generic-submit-cmd: >-
  qsub -V -j oe -o logs/
  -l select=1:ncpus={threads}:mem={resources.mem_mb}mb -l walltime=00:{resources.runtime}:00
cluster-generic-status-cmd: bash profiles/generic/status.sh
cluster-generic-cancel-cmd: qdel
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
