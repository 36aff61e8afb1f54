"""Stands in for a chat room in docs/desk.md: it prints each alert. Usage: receiver.py [PORT]"""

import html
import json
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer


class Room(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        print(html.unescape(message["text"]), end="\n\n", flush=True)
        self.send_response(204)
        self.end_headers()


with HTTPServer(("127.0.0.1", int(sys.argv[1]) if sys.argv[1:] else 9000), Room) as server:
    print(f"Listening at http://127.0.0.1:{server.server_port}", flush=True)
    server.serve_forever()
