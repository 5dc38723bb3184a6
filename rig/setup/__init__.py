"""Proving a rig: checks and calibrations, for the window and the command line alike."""
