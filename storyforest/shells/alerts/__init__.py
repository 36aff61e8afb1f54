"""Saved searches, and the webhook calls that they make.

`settings` reads the operator's file, and `saved_searches` keeps those that users save. `watchers` runs both:
`stories` or `events` decides what to call about, `queue` holds the calls, `notices` and `chat` word them,
and `calls` makes them. All that is remembered is in the store's notes, so any replica can take over.
"""
