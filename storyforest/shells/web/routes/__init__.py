"""The routes of the HTTP API. To add one, add it to a module's `router`; `app` includes each router."""
