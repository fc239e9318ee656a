# Ablation M1: passage, answer and skill, with nothing between them.
extends: full.yaml
layout: concat-only
