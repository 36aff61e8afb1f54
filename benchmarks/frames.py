"""Whether the categories and places that are shown are right, on 200 model-labelled dev events."""

import json
import random
from collections import Counter, defaultdict

from benchmarks.streams import PIPELINES
from storyforest.analysis.gazetteer import gazetteer
from storyforest.analysis.identities import entities_of
from storyforest.analysis.place_candidates import listed_spelling
from storyforest.analysis.places import scene_of
from storyforest.analysis.spellings import spelling
from storyforest.domain.gist import spread
from storyforest.forest.frames import JUDGED, VOTERS, frame_of
from storyforest.training.frames import read_labels, read_news
from storyforest.training.indexed_articles import indexed_articles_of
from storyforest_models.subjects import SUBJECTS
from tests.data import DATA, ROOT

LABELS = ROOT / "recipes/labels"
SETS = ("dtels.dev", "gnews.dev", "wiki.dev")
MERGES = 50  # Of each set.


def shown_and_right():
    """The events are the gold ones, so that the figures say nothing of the clustering."""
    labels = read_labels(LABELS / "frames.dev.tsv")
    members = defaultdict(list)
    for name in SETS:
        for row in sorted(_news(name), key=lambda row: row.received.time):
            members[name, row.event or row.received.id].append(row.received)
    for profile, pipeline in PIPELINES.items():
        outcomes = defaultdict(list)
        for label in labels:
            indexed_articles = indexed_articles_of(
                spread(members[label["set"], label["event"]], VOTERS), pipeline
            )
            for field, outcome in _outcomes(
                label, indexed_articles, pipeline.models.background.encoder
            ).items():
                outcomes[field].append((label["set"], *outcome))
        for field, rows in outcomes.items():
            by_set = "; ".join(f"{name} {_figures([it for it in rows if it[0] == name])}" for name in SETS)
            print(f"{profile}, {field}: {_figures(rows)}\n    {by_set}")


def _outcomes(label, indexed_articles, encoder):
    """For each field: whether the event has one, whether one is shown, and whether that is right."""
    frame = frame_of(indexed_articles, {}, encoder)
    categories, topics = zip(*(SUBJECTS[it] for it in label["subjects"].split("|")), strict=True)
    chains = [chain.split(">") for chain in label["places"].split("|") if chain]
    scene = scene_of(spread(indexed_articles, JUDGED))
    voted_category = _vote(indexed.account.category for indexed in indexed_articles)
    voted_place = _vote(indexed.account.place for indexed in indexed_articles)
    # The vote gives a name alone, which is taken for right if any place of that name is.
    namesakes = gazetteer().named.get(listed_spelling(voted_place or ""), ())
    is_vote_right = any(_is_in(place, chains) for place in namesakes) or any(
        voted_place in it for it in chains
    )
    return {
        "category": (True, bool(frame.category), frame.category in categories),
        "media topic": (True, bool(frame.media_topic), frame.media_topic in topics),
        "category, first label alone": (True, bool(frame.category), frame.category == categories[0]),
        "media topic, first label alone": (True, bool(frame.media_topic), frame.media_topic == topics[0]),
        "place": (bool(chains), bool(scene), bool(scene) and _is_in(scene, chains)),
        "category by the articles' vote": (True, bool(voted_category), voted_category in categories),
        "place by the articles' vote": (bool(chains), bool(voted_place), is_vote_right),
    }


def _is_in(place, chains):
    """A chain is a country's code and ever smaller places in it, or one name that is in no country."""
    if place.kind == "country":
        return any(chain[0] == place.country for chain in chains)
    return any(
        spelling(place.name) in map(spelling, chain) and place.country in (chain[0], None) for chain in chains
    )


def _vote(values):
    return next(iter(Counter(filter(None, values)).most_common(1)), [None])[0]


def _figures(rows):
    shown = [is_right for _, _, is_shown, is_right in rows if is_shown]
    having = [is_shown for _, has_one, is_shown, _ in rows if has_one]
    return (
        f"right {sum(shown) / max(len(shown), 1):.3f} of {len(shown)}, "
        f"shown for {sum(having) / len(having):.3f} of {len(having)}"
    )


def merges():
    """Draws pairs of mentions that got one id, and scores those that `merges.dev.tsv` has judged.

    Half of the pairs differ in spelling. The rest are spelt alike, and are from different stories.
    """
    judged = {
        (row["entity"], row["a"], row["b"]): row["same"] == "yes"
        for row in read_labels(LABELS / "merges.dev.tsv")
    }
    verdicts = defaultdict(list)
    for name in SETS:
        for kind, id, a, b in _drawn(_news(name)):
            if (key := (id, a[0], b[0])) in judged:
                verdicts[kind].append(judged[key])
            else:
                print("unjudged:", json.dumps([id, a, b], ensure_ascii=False))
    for kind, some in verdicts.items():
        print(f"{kind}: {sum(some)} of {len(some)} are one entity")


def _drawn(news):
    mentions = defaultdict(dict)
    indexed_articles = indexed_articles_of([row.received for row in news], PIPELINES["standard"])
    for row, indexed in zip(news, indexed_articles, strict=True):
        for entity, written in entities_of(indexed):
            mentions[entity.id].setdefault(
                (spelling(written), row.group), (indexed.member.id, written, indexed.title)
            )
    rng, pairs = random.Random(0), defaultdict(list)
    for id, own in sorted(mentions.items()):
        (spelt, group), first = rng.choice(sorted(own.items()))
        others = {
            "different spellings": [it for key, it in own.items() if key[0] != spelt],
            "one spelling": [it for key, it in own.items() if key[0] == spelt and key[1] != group],
        }
        for kind, some in others.items():
            pairs[kind] += [(kind, id, first, rng.choice(some))] if some else []
    return [pair for some in pairs.values() for pair in rng.sample(some, min(len(some), MERGES // 2))]


def _news(name):
    return read_news([DATA / "labelled" / f"{name}.jsonl.gz"])
