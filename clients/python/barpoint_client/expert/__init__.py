"""The networks of `expert`, and how it decides with them. A sandbox does not have this package.

Each module builds on those before it: `network`, `cube`, `payoffs`, `leaves`, `look_ahead`, `bot`.
"""
