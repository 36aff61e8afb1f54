"""Polling feeds, and handing their new articles to a store, a server or Kafka.

Start with `follower`, the loop behind `storyforest follow`. It fetches with `http_client`, keeps the new
`items`, adds the text of their `pages`, sends them through `delivery` to one of the `destinations`, and notes
them in `history`.
"""
