"""Defaults that the library and the command line share. `--help` imports nothing heavier."""

MODEL = "default"
SKILL_MODEL = "skills"
BEAMS = 4
PER_PASSAGE = 5
MIN_SCORE = 0.3
