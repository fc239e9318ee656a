# The same mix, with one question in a target.
extends: small-pcmq-squad.yaml
tasks: {ask-one: 1.0}
