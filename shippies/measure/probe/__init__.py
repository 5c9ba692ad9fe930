"""What runs inside the benchmark's own processes, copied there as the package `_shippies_probe`.

It keeps to Python 3.8 and the standard library, and imports its own modules relatively.
"""
