#!/bin/sh
# Rebuilds the shipped background, same-event and same-story models, in place.
# usage: recipes/clustering.sh DATA_FOLDER
set -eu
cd "$(dirname "$0")/.."
labelled=$1/labelled
notices=$(mktemp)
trap 'rm "$notices"' EXIT
.venv/bin/python recipes/notices.py >"$notices"
train() { .venv/bin/storyforest train "$@" --models models/storyforest_models; }

set -- "$labelled/gva.train.jsonl.gz" "$labelled/dtels.train.jsonl.gz" "$labelled/wiki.train.jsonl.gz"
allsides=$labelled/allsides.train.jsonl.gz
train background "$@" "$allsides"
train same-event "$@" "$allsides" recipes/invented-news.jsonl "$notices"
# Not allsides: its events do form stories, and it has no labels for them.
train same-story "$@" recipes/invented-news.jsonl "$notices"
