"""A plain Python and NumPy twin of each kernel: its readable definition, test oracle and benchmark baseline.

The product never calls these.
"""
