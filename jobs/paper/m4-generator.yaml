# Ablation M4: no knowledge.
extends: full.yaml
knowledge: null
