"""Where the real news is. Its text belongs to its publishers, so it is kept outside the repository."""

import os
from pathlib import Path

DATA = Path(os.environ.get("STORYFOREST_DATA", Path(__file__).parents[2] / "shared" / "data"))
