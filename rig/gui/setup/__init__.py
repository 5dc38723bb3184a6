"""Proving and calibrating a rig."""
