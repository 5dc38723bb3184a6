def write_taps(path):
    """A sensor that rests at 4 V and falls to 1 V at each of 10 taps."""
    rows = (f"{sample / 100},{1 if 20 <= sample % 50 < 26 else 4}" for sample in range(500))
    path.write_text("\n".join(["time_s,volts", *rows]), encoding="utf-8")
    return path
