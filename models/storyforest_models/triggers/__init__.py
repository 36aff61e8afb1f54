"""What the two trigger taggers share: their input, their files, their training and their scoring."""
