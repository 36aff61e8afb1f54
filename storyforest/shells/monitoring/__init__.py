"""What each process records about its work, for Prometheus and for /ops.

Start with `monitor`: each process has one. It counts in `recorder`, sends `reports` through `exchange`, and
`overview` sums them up for the page. A server also has a `store_watch`.
"""

from storyforest.shells.monitoring.monitor import Monitor
from storyforest.shells.monitoring.overview import Overview

__all__ = ["Monitor", "Overview"]
