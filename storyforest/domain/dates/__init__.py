"""Dates as publishers write them. They are here because an Article parses its own."""
