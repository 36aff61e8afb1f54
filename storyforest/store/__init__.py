"""Where forests are kept: SQLite or Redis, behind one `contract`. `tables` reads their bytes as records.

Start with `contract`; `sqlite` and `redis` implement it. `packing`, `redis_records` and `redis_rows` make
a forest small in Redis. `copies`, `integrity` and `resumption` serve backups, checks and restores.
`engine.stores.open_store` opens a store by its location.
"""

import re

DEFAULT_STORE = "storyforest.db"


def is_redis(location: str) -> bool:
    return location.startswith(("redis://", "rediss://", "unix://"))


def safe_address(location: str) -> str:
    """A store's location without its user, password or options, however badly they are escaped."""
    scheme, mark, rest = location.partition("://")
    if not mark:
        return location
    if re.search(r"\?.*=.*@", rest):  # That @ may be within the password, or after it.
        return f"{scheme}://…"
    return f"{scheme}://{rest.rpartition('@')[2].partition('?')[0]}"
