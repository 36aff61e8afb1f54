#!/bin/sh
# Rebuilds the shipped parent model, which all profiles share, in place.
# usage: recipes/parent.sh DATA_FOLDER
set -eu
cd "$(dirname "$0")/.."
.venv/bin/storyforest train parent recipes/labels/edges.jsonl "$1"/labelled/dtels.*.jsonl.gz \
    "$1"/labelled/wiki.*.jsonl.gz "$1/labelled/gnews.train.jsonl.gz" "$1/streams/reuters.all.jsonl.gz" \
    --models models/storyforest_models
