# SkillQG as its appendix B trains it: all weights, on four GPUs.
base: facebook/bart-base
layout: paper
tasks: {ask: 1.0}
max_passage_tokens: 384
lora: null
knowledge: {focuses: 5, samples: 10, pieces: 3}

data_dir: ../../data
train:
  - {format: fairytaleqa, path: fairytaleqa, split: train, epochs: 75}
validation:
  - {format: fairytaleqa, path: fairytaleqa, split: val}

batch_size: 16
max_steps: 40000
# The paper gives no rate; this is the one in its authors' code.
learning_rate: 6.25e-5
warmup_share: 0.1
weight_decay: 5.0e-4
dropout: 0.1
validate_every: 1000
resources: {workers: 4, gpu: true}
