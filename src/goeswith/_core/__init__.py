"""What every part needs: errors, kernels, tasks, progress and files."""
