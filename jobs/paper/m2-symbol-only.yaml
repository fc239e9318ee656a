# Ablation M2: the symbols, without the words that spell out the task.
extends: full.yaml
layout: symbol-only
