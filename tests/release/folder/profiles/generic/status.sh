#!/usr/bin/env bash
# Print running, success or failed for one PBS job. Without this, Snakemake would wait for ever
# for a job that the scheduler killed.
set -euo pipefail
qstat -x -f "$1" | awk '
    $1 == "job_state" { state = $3 }
    $1 == "Exit_status" { status = $3 }
    END { print (state != "F" ? "running" : status == "0" ? "success" : "failed") }'
