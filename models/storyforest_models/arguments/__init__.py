"""Who took part in what a trigger names, where, and when."""
