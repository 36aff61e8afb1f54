"""What each process records about its work, for Prometheus and for /ops."""

from storyforest.shells.monitoring.monitor import Monitor
from storyforest.shells.monitoring.overview import Overview

__all__ = ["Monitor", "Overview"]
