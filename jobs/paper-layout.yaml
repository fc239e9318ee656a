# The benchmark's peer: BART-base in the paper layout, which CTranslate2 and transformers can run.
# It continues from the default model, so that a short run goes further.
start_from: default
layout: paper
tasks: {ask: 1.0}
max_passage_tokens: 384
lora: {rank: 16, alpha: 32, first_encoder_layer: 3}

data_dir: ../data
train:
  - {format: fairytaleqa, path: fairytaleqa, split: train, epochs: 0.1}
validation:
  - {format: fairytaleqa, path: fairytaleqa, split: val, epochs: 0.02}

batch_size: 6
learning_rate: 7.0e-4
validate_every: 250
resources: {workers: 2}
