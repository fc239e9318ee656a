# The bundled `question-skills` model, with which `skillqg evaluate` tells a question's skill.
kind: question-classifier
base: distilbert/distilbert-base-uncased
max_passage_tokens: 64
lora: {rank: 8, alpha: 16, first_encoder_layer: 2}

data_dir: ../data
train:
  - {format: fairytaleqa, path: fairytaleqa, split: train}
validation:
  - {format: fairytaleqa, path: fairytaleqa, split: val}

batch_size: 32
learning_rate: 2.0e-3
validate_every: 150
