"""From the config to jobs: what Snakemake imports."""
