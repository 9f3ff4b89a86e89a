"""The web page. It reads the database, and asks the referee's services for all else."""
