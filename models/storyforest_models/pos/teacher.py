"""Labels English articles with spaCy's parts of speech, to train the head on.

It needs spaCy and `en_core_web_sm` but nothing of this project, so it can run in an environment of its own:

    python teacher.py articles.jsonl.gz ... > pos.jsonl
"""

import gzip
import importlib
import itertools
import json
import sys
from pathlib import Path

ARTICLES_PER_FILE = 500
CHARACTERS = 450


def main(paths: list[str]) -> None:
    pipeline = importlib.import_module("spacy").load(
        "en_core_web_sm", exclude=["parser", "ner", "lemmatizer"]
    )
    for path in paths:
        with gzip.open(path, "rb") if path.endswith(".gz") else Path(path).open("rb") as file:
            articles = [json.loads(line) for line in file if line.strip()]
        spread = articles[:: max(1, len(articles) // ARTICLES_PER_FILE)]
        for number, article in enumerate(itertools.islice(spread, ARTICLES_PER_FILE)):
            title = article.get("title") or ""
            body = (article.get("text") or "").removeprefix(title).strip()[:CHARACTERS]
            # spaCy takes every word of a headline in capitals for a name; the recipe adds those itself.
            for text in filter(None, (title if _is_sentence_case(title) else "", body)):
                tokens = [[token.idx, token.idx + len(token), token.pos_] for token in pipeline(text)]
                print(json.dumps({"doc_id": f"{Path(path).name}/{number}", "text": text, "pos": tokens}))


def _is_sentence_case(title: str) -> bool:
    words = title.split()
    return sum(word.islower() for word in words) > len(words) / 2


if __name__ == "__main__":
    main(sys.argv[1:])
