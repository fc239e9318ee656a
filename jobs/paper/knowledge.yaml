# The bundled `paper` model: trunk.yaml's model learns to read knowledge.
start_from: ../../runs/trunk
layout: paper
tasks: {ask: 1.0}
max_passage_tokens: 384
lora: {rank: 16, alpha: 32, first_encoder_layer: 3}
# The `quick` preset, and one statement for each question as in the authors' code.
knowledge: {focuses: 1, samples: 2, pieces: 1}

data_dir: ../../data
train:
  - {format: fairytaleqa, path: fairytaleqa, split: train, share: 0.15}
validation:
  - {format: fairytaleqa, path: fairytaleqa, split: val, share: 0.05}

batch_size: 12
learning_rate: 2.0e-4
warmup_share: 0.1
