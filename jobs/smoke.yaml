# The real training path at a size that two CPU cores finish in a minute or two.
# Its few model-written rows are enough to see the loss fall, not to make a useful model.
base: facebook/bart-base
data_dir: smoke
train:
  - {format: rows, path: train.jsonl, epochs: 8}
validation:
  - {format: rows, path: validation.jsonl}

batch_size: 2
validate_every: 8
resources: {workers: 2, zero_stage: 2}
