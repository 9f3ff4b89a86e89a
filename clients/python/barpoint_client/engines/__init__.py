"""Bridges to engines that are programs of their own."""
