"""Reaching Kafka. Only `settings` is quick to import: the other modules load the client.

`publisher` writes, `tail` reads, and `admin` looks at topics and consumer groups. The Faust consumers are in
`storyforest_workers`.
"""
