"""The gRPC services, and the server that offers them."""
