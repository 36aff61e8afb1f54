#!/bin/sh
# Rebuilds the shipped concept graph, in place. Run it after clustering.sh: it corrects that SVM's scores.
# usage: recipes/cig.sh DATA_FOLDER
set -eu
cd "$(dirname "$0")/.."

.venv/bin/storyforest train cig --models models/storyforest_models \
    "$1/labelled/gva.train.jsonl.gz" "$1/labelled/allsides.train.jsonl.gz" "$1/labelled/dtels.train.jsonl.gz" \
    "$1/pairs/ecbplus.train.jsonl.gz"
