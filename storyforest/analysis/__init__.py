"""The stateless step: from an article to its language, terms, keywords and vector."""
