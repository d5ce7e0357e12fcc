"""Running a study: cached tasks, seeds, executors and the run directory."""
