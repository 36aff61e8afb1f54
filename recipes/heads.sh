#!/bin/sh
# Rebuilds the shipped taggers and the other heads, in place. Run clustering.sh afterwards.
# usage: recipes/heads.sh DATA_FOLDER POS_FILE
# POS_FILE is the output of models/storyforest_models/pos/teacher.py, which needs spaCy.
set -eu
cd "$(dirname "$0")/.."
train() { .venv/bin/storyforest train "$@" --models models/storyforest_models; }

# The Chinese stream has some of the dev split's articles, on which clustering is scored.
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
gzip -dc "$1/labelled/dtels.dev.jsonl.gz" | grep -o '"id": "[^"]*"' >"$work/ids"
gzip -dc "$1/streams/dtels.all.jsonl.gz" | grep -vFf "$work/ids" >"$work/news.jsonl"
train word2vec "$work/news.jsonl"
train word2vec "$1/streams/reuters.all.jsonl.gz"
train pos "$2"
train entities "$1/relations/docred.train.jsonl.gz"
for tagger in agged etegan; do
    train $tagger "$1/triggers/maven.train.jsonl.gz"
    train $tagger "$1/triggers/cec.train.jsonl.gz"
done
train arguments "$1/triggers/m2e2.train.jsonl.gz"
train arguments "$1/triggers/cec.train.jsonl.gz"
train category "$1"/labelled/*.train.jsonl.gz "$1/triggers/cec.train.jsonl.gz"
