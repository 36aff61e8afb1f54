"""The language of `q`: its syntax, and how it and the articles are cut into words. It needs no index."""
