"""Study F: verdicts on data that break the model."""
