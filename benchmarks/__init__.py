"""Measurements. Run each with `python -m benchmarks.NAME --help`."""
