"""python -m tests.services KAFKA_PORT REDIS_PORT"""

import signal
import sys

from tests.services import Unavailable, kafka_broker, redis_server

for stop in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
    signal.signal(stop, lambda *_: sys.exit())
try:
    with redis_server(int(sys.argv[2])) as store, kafka_broker(int(sys.argv[1])) as kafka:
        print(
            f"Ready: --kafka {kafka} --store {store}\nCtrl-C stops both and deletes their data.", flush=True
        )
        signal.pause()
except (Unavailable, RuntimeError) as error:
    sys.exit(f"error: {error}")
