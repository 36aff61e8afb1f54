"""Training and evaluation: the only code that reads gold labels.

`storyforest train` starts in `clustering` (the two SVMs, the background and the lexicon), `parents`, `pairs`
(the concept graph) or `heads` (the models on the encoder); `storyforest evaluate stream` in `evaluation`. The
SVMs learn by imitation; `imitation` explains the method and its words.
"""
