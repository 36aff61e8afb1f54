"""The stateless step: from an article to its language, terms, keywords, vector, and what it says happened."""
