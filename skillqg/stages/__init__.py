"""The pipeline, one file a stage. Each takes a batch of records and knows nothing of Ray."""
