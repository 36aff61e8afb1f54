"""Training and evaluation: the only code that reads gold labels."""
