"""The parts of bench/compare.py. They use the standard library alone, so they run where nothing can be installed."""


class BadInput(Exception):
    """A mistake in the command line or in a file that it names. The text says how to mend it."""
