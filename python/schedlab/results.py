"""The types of all parts of the results. `results.pyi` describes each."""

from ._records import TYPES, Record

globals().update(TYPES)
__all__ = ["Record"]
__all__.extend(TYPES)
