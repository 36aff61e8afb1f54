"""Topics: communities of the keywords that occur together in the news of a few weeks."""
