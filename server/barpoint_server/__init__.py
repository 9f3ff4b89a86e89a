"""The gRPC services, the store, tournaments, the web page and the command line."""
