"""What makes predictions: the interface, the registry, and one module for each system."""

from systems.base import System
from systems.options import option

__all__ = ["System", "option"]
