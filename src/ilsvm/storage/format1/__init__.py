"""What it takes to predict from the kernel models of format 1, and nothing else."""
