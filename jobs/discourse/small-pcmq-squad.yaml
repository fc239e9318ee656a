# The experiment at a scale where one CPU core trains a model in a few minutes.
extends: pcmq-squad.yaml
base: google/flan-t5-small
max_passage_tokens: 256
lora: {rank: 8, alpha: 16, first_encoder_layer: 7}
train:
  - {format: squad, path: squad/train/new_wiki_v1.0.json, share: 0.4}
batch_size: 8
learning_rate: 2.0e-3
dropout: 0
validate_every: 1000
