"""The gRPC services, the store, tournaments, the web page and the command line.

Nothing in this package is public API: use the commands, the protocol and `barpoint_client`.
"""

import os

# As in barpoint_client, which is too slow to import here: gRPC reads these when first imported.
os.environ.setdefault("GRPC_ENABLE_FORK_SUPPORT", "0")
os.environ.setdefault("GRPC_VERBOSITY", "NONE")
