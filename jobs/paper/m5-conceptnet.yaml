# Ablation M5: knowledge from ConceptNet 5's assertions file, which you put in the data folder.
extends: full.yaml
knowledge: {conceptnet: conceptnet-assertions-5.7.0.csv.gz, pieces: 3}
