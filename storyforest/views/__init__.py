"""Reading a forest. Written once, over the store's contract, for every interface."""
