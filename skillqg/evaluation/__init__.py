"""Scoring predictions against references, and reporting on them."""
