"""The kinds of news that `category` tells apart. They stand apart so that naming them needs no numpy."""

CATEGORIES = (
    *("attack", "earthquake", "fire", "flood", "weather", "accident", "poisoning", "legal", "election"),
    *("politics", "protest", "business", "health", "sport", "entertainment", "science", "other"),
)
