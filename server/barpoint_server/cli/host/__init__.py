"""What commands ask of a database or of a server, through one interface: `api.HostApi`."""
