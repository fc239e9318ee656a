# The control for knowledge.yaml: the same steps on the same rows, without knowledge.
extends: knowledge.yaml
knowledge: null
