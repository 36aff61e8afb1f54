"""The logs of long-running processes, on stderr."""

import json
import logging
import re
from datetime import UTC, datetime

from storyforest.shells import LogFormat

log = logging.getLogger("storyforest")

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f]")


class Formatter(logging.Formatter):
    def __init__(self, shape: LogFormat) -> None:
        super().__init__()
        self._shape = shape

    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        level, message = record.levelname.lower(), record.getMessage()
        trace = {"exception": self.formatException(record.exc_info)} if record.exc_info else {}
        if self._shape == "json":
            return json.dumps(
                {"time": time, "level": level, "logger": record.name, "message": message} | trace
            )
        # A message can quote an article.
        return "\n".join([f"{time} {level}: {_CONTROL.sub(' ', message)}", *trace.values()])


def configure_logs(shape: LogFormat) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(Formatter(shape))
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.captureWarnings(True)
    log.setLevel(logging.INFO)
    # These log every failed attempt to connect, many times a second. An outage is logged once instead.
    logging.getLogger("kafka").propagate = False
    logging.getLogger("aiokafka").setLevel(logging.CRITICAL)
