#!/bin/sh
# Rebuilds the shipped sentence model, in place. Run it after heads.sh: it reads the taggers.
# usage: recipes/wmd.sh DATA_FOLDER
set -eu
cd "$(dirname "$0")/.."

.venv/bin/storyforest train wmd "$1/sentences/stsb.train.jsonl.gz" --models models/storyforest_models
