"""Tasks, the pool that runs them, and resuming."""
