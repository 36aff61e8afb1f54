"""Polling feeds, and handing their new articles to a store, a server or Kafka."""
