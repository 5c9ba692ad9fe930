"""What runs inside the project's own processes, copied there as the package `_shippies_probe`.

It keeps to Python 3.8 and the standard library, and imports its own modules relatively.
"""
