"""Reaching Kafka. Only `settings` is quick to import: the other modules load the client."""
