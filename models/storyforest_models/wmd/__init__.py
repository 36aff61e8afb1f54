"""How alike two sentences are: hierarchical factorization and ordered Word Mover's Distance."""

MODEL = "wmd"
