"""The cluster step: analysed articles in, changes to a forest out.

Start with `pipeline`, which builds everything from `settings`; then `engine`, the transaction and its commit;
then `steps`, what happens to a batch of articles. `identity` and `versions` tell new articles from versions
of stored ones. `corrections`, `enrichment`, `retention` and `reanalysis` are the other ways in which a forest
changes.
"""
