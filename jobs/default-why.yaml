# Continues the default model on why-questions mined from plain text, beside its earlier data.
extends: default.yaml
base: null
start_from: default
train:
  - {format: fairytaleqa, path: fairytaleqa, split: train, epochs: 0.1}
  - {format: why, path: corpus/onestopenglish/Adv-Txt, without_every: 5}
learning_rate: 1.5e-4
warmup_share: 0.1
