"""The version of Barpoint, in a module that is cheap to import."""

__version__ = "0.7.0"
