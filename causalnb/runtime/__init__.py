"""Where work runs: tasks, clusters, progress, shared stages and memory."""
