"""Where the tests' files are. The real news belongs to its publishers, so it is outside the repository."""

import os
from pathlib import Path

ROOT = Path(__file__).parents[1]
CASES = ROOT / "tests" / "cases"
DATA = Path(os.environ.get("STORYFOREST_DATA", ROOT.parent / "shared" / "data"))
