"""`barpoint check`: a scripted referee that puts a bot through what a real one may do."""
