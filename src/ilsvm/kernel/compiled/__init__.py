"""The inner loops, and the linear algebra that lets other threads run."""
