# Ablation M3: words in place of the symbols.
extends: full.yaml
layout: prompt-only
