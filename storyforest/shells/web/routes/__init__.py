"""The routes of the HTTP API, a module for each kind.

To add a route, write its query as a method in `views.reader`, and call that from a function on a module's
`router`, as those in `queries` do. A new module must also be listed in `app.create_app`.
"""
