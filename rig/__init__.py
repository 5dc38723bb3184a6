"""The real-time engine, device drivers, the window and the command line."""
