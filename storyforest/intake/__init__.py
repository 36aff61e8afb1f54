"""From what users send to valid articles, in order of time."""
