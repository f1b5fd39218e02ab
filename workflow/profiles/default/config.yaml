# Snakemake reads this profile without being asked.
keep-going: true
rerun-incomplete: true
show-failed-logs: true
scheduler: greedy
# A reason lists every file, which buries the jobs.
quiet: [reason]
# The workflow takes a lock of its own, which a killed run does not leave behind.
nolock: true
# Each output's name covers its inputs, code and library versions, more exactly than Snakemake can.
rerun-triggers: [mtime, params]
