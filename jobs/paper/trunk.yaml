# The first stage of the bundled `paper` model: the default model learns the paper's input layout.
start_from: default
layout: paper
tasks: {ask: 1.0}
max_passage_tokens: 384
lora: {rank: 16, alpha: 32, first_encoder_layer: 3}

data_dir: ../../data
train:
  - {format: fairytaleqa, path: fairytaleqa, split: train, epochs: 0.75}
validation:
  - {format: fairytaleqa, path: fairytaleqa, split: val, epochs: 0.1}

batch_size: 12
learning_rate: 6.0e-4
validate_every: 180
resources: {workers: 2}
