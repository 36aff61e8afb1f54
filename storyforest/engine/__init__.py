"""The cluster step: analysed articles in, changes to a forest out."""
