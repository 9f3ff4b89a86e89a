"""What any of the server's parts may need: tasks, the process, logging and listening."""
