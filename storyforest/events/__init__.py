"""Events: from an article's neighbours in time, through a classifier, to communities of a document graph."""
