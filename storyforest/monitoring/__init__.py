"""What each process records about its work, for Prometheus and for /ops."""

from storyforest.monitoring.monitor import Monitor
from storyforest.monitoring.overview import Overview

__all__ = ["Monitor", "Overview"]
