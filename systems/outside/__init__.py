"""Adapters for systems that live outside relboard."""
