"""Topics: communities of the keywords that occur together in the news of a few weeks.

`graph` finds the communities with Louvain. `tracker`, which the engine calls, says when, and gives them ids.
"""
