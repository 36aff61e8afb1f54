"""Summaries and facts. They are made from what is stored, after the articles have been placed."""
