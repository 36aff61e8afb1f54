#!/bin/sh
# Rebuilds the shipped gazetteer, subject and place models, in place, for both profiles. Run it after clustering.sh.
# usage: recipes/frames.sh DATA_FOLDER
set -eu
cd "$(dirname "$0")/.."
.venv/bin/python -m storyforest.training.gazetteer
.venv/bin/python -m storyforest.training.frames recipes/labels models/storyforest_models \
    "$1"/labelled/dtels.train.jsonl.gz "$1"/labelled/gnews.train.jsonl.gz "$1"/labelled/gva.train.jsonl.gz \
    "$1"/labelled/wiki.train.jsonl.gz "$1"/streams/reuters.all.jsonl.gz
