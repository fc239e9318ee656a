# The bundled `discourse` model. It leaves out ELI5, whose terms are unclear.
extends: small-pcmq-squad.yaml
train:
  - {format: squad, path: squad/train/new_wiki_v1.0.json}
  # The rules' questions copy their passage, so with more of them they win every beam.
  - {format: why, path: discourse/gum, without_every: 5, share: 0.3}
