"""The stateless step: from an article to its language, terms, keywords, vector, and what it says happened.

Start with `analyser`, which calls the rest: `clean_text` and `lead` choose what is read, `terms` and `lang`
find the words, and `mentions` and `frame` arrange what the models found. `concepts` and `relations` serve the
deep profile. `places`, `identities` and `categories` work out more from an indexed article, for readers.
"""
