"""Files on a local disk or on S3, behind the same few operations."""
