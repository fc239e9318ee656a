# The bundled `discourse` model. It leaves out ELI5, whose terms are unclear.
extends: small-pcmq-squad.yaml
train:
  - {format: squad, path: squad/train/new_wiki_v1.0.json, share: 0.4}
  - {format: why, path: discourse/gum, without_every: 5}
