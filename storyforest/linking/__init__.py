"""From articles to events: signatures, candidates, features, and the linker that joins and splits groups."""
