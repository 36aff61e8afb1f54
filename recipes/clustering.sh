#!/bin/sh
# Rebuilds a profile's shipped background, same-event and same-story models, in place; and fast's lexicon.
# usage: recipes/clustering.sh DATA_FOLDER [standard|fast]
set -eu
cd "$(dirname "$0")/.."
labelled=$1/labelled
profile=${2:-standard}
notices=$(mktemp)
trap 'rm "$notices"' EXIT
.venv/bin/python recipes/notices.py >"$notices"
train() { .venv/bin/storyforest train "$@" --profile "$profile" --models models/storyforest_models; }

set -- "$labelled/gva.train.jsonl.gz" "$labelled/dtels.train.jsonl.gz" "$labelled/wiki.train.jsonl.gz"
allsides=$labelled/allsides.train.jsonl.gz
if [ "$profile" = fast ]; then train lexicon "$@" "$allsides" recipes/invented-news.jsonl; fi
train background "$@" "$allsides"
train same-event "$@" "$allsides" "$labelled/gnews.train.jsonl.gz" \
    recipes/invented-news.jsonl recipes/invented-multilingual.jsonl "$notices"
# Not allsides: its events do form stories, and it has no labels for them.
train same-story "$@" recipes/invented-news.jsonl "$notices"
