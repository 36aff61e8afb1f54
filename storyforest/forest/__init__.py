"""Stories: which one an event belongs to, and where it hangs in that story's tree.

Start with `linker` (events into stories) and `tree` (an event's parent); `stories` writes their decisions
down. `descriptions` derives titles, keywords and frames for readers. `significance`, `branches` and `folding`
are for showing large trees.
"""
