"""The review page: a server on loopback, and the built page that it serves."""
