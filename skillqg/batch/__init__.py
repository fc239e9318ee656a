"""Running a job over shards: in this process, or on Ray Data."""
