"""The rules of each variant, as pure functions of immutable values. Nothing here knows protobuf."""
