#!/usr/bin/env bash
# Print running, success or failed for one PBS job. Without this, Snakemake would wait for ever
# for a job that the scheduler killed.
set -u
answer=$(qstat -f "$1" 2>&1)
# Only a server that keeps a job history says this, and only there does -x work.
if [[ $answer == *"Job has finished"* ]]; then
    answer=$(qstat -x -f "$1" 2>&1)
fi

silent_since=.snakemake/qstat-silent-$1
if [[ $answer == *job_state* ]]; then
    awk '
        $1 == "job_state" { state = $3 }
        $1 == "Exit_status" { status = $3 }
        END { print (state != "F" ? "running" : status == "0" ? "success" : "failed") }
    ' <<<"$answer"
elif [[ $answer == *"Unknown Job Id"* ]]; then
    # The job has ended, and no record says how. Snakemake fails it if an output is missing.
    echo success
else
    # A busy server is asked again, for up to an hour.
    echo "qstat gave no state for job $1: $answer" >&2
    mkdir -p .snakemake
    [[ -e $silent_since ]] || touch "$silent_since"
    [[ -z $(find "$silent_since" -mmin +60) ]] || exit 1
    echo running
    exit
fi
rm -f "$silent_since"
