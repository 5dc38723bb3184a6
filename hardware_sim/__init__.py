"""Simulated devices that sit beneath the real drivers, and virtual mice."""
