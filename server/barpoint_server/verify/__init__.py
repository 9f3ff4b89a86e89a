"""`barpoint verify`: checking logs against the rules and against one another."""
