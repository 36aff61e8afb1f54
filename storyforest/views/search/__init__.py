"""Search: a Tantivy index with a document for each article, which follows the change log.

From a query to its answer: `views.query` reads `q`, `queries` translates it, and `matches` asks the
index which articles meet all the filters; `groups` and `articles` make pages and counts of those.
From the store to the index: `backlog` says what has changed, `documents` what is indexed of it, and `index`
keeps the files. Only a search that needs the index imports Tantivy.
"""
