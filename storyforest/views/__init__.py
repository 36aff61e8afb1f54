"""Reading a forest. Written once, over the store's contract, for every interface.

Start with `reader`, which has a method for each query. `filters` holds what a query may ask for, `schemas`
what it returns, and `search` the index. `changes` is the change feed, and `exports` makes files.
"""
