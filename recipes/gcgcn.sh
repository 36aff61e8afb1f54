#!/bin/sh
# Rebuilds the shipped relation extractor, in place.
# usage: recipes/gcgcn.sh DATA_FOLDER
set -eu
cd "$(dirname "$0")/.."

.venv/bin/storyforest train gcgcn "$1/relations/docred.train.jsonl.gz" \
    --names "$1/relations/relation-names.json" --models models/storyforest_models
