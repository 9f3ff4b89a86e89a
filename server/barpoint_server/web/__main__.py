"""The process that `serve` starts for the page: FD, the number of its listening socket."""

import socket
import sys

from barpoint_server.web.app import serve_page
from barpoint_server.web.process import WebConfig

serve_page(WebConfig.from_json(sys.stdin.read()), socket.socket(fileno=int(sys.argv[1])))
