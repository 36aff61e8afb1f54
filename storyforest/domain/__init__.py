"""The plain types that the other packages share. Nothing here reads or writes.

Start with `article` (what users send), `analysis` (what the models read from it) and `records` (what is
stored). On its way through, one article takes these forms:

- `Article`: as the user sent it.
- `ReceivedArticle`: with its id settled and its time of receipt.
- `AnalysedArticle`: that with its `Analysis`, as the engine takes it.
- `StoredArticle`: the stored text, for readers and for reanalysis.
- `IndexedArticle`: its gist and keywords, for clustering. `WindowArticle` is the part kept in memory.
- `Member`: its id, time and publisher, as its event lists it.
"""
