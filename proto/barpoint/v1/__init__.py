"""Code generated from the .proto files beside it, by `make generate`."""
