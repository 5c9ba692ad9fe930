"""Groups and suite runs on other machines. Temporal says who works; git carries the content."""
