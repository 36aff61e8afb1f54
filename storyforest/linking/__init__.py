"""From articles to events: signatures, candidates, features, and the linker that joins and splits groups.

Start with `linker`, which decides, and `events`, which writes its decisions down. `window` holds the recent
articles, `boilerplate` finds reprints, `term_weights` makes gists, and `candidates` proposes events.

To add a feature to the same-event model, name it in `features.FEATURE_GROUPS`, compute it in that module, and
run `storyforest train same-event`.
"""
