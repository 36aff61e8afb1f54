#!/bin/sh
# Rebuilds a profile's shipped background, same-event and same-story models, in place; and fast's lexicon.
# usage: recipes/clustering.sh DATA_FOLDER [standard|fast]
set -eu
cd "$(dirname "$0")/.."
labelled=$1/labelled
profile=${2:-standard}
made=$(mktemp -d)
trap 'rm -r "$made"' EXIT
for name in notices bulletins affairs; do .venv/bin/python "recipes/$name.py" >"$made/$name.jsonl"; done
for name in reuters gnews; do .venv/bin/python recipes/labels/apply.py "$name" "$1" >"$made/$name.jsonl"; done
train() { .venv/bin/storyforest train "$@" --profile "$profile" --models models/storyforest_models; }

set -- "$labelled/gva.train.jsonl.gz" "$labelled/dtels.train.jsonl.gz" "$labelled/wiki.train.jsonl.gz"
allsides=$labelled/allsides.train.jsonl.gz
if [ "$profile" = fast ]; then train lexicon "$@" "$allsides" recipes/invented-news.jsonl; fi
train background "$@" "$allsides"
train same-event "$@" "$allsides" "$labelled/gnews.train.jsonl.gz" \
    recipes/invented-news.jsonl recipes/invented-multilingual.jsonl "$made/notices.jsonl"
# Not allsides: its events do form stories, and it has no labels for them. Nor the notices, whose
# labels make one story of all news about a firm.
set -- "$@" "$made/reuters.jsonl" "$made/gnews.jsonl" recipes/invented-news.jsonl
# The fast profile sees no likeness across languages, and too little besides names.
if [ "$profile" = fast ]; then
    train same-story "$@" "$made/bulletins.jsonl"
else
    train same-story "$@" recipes/invented-multilingual.jsonl "$made/bulletins.jsonl" "$made/affairs.jsonl"
fi
