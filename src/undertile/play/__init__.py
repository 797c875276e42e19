"""Player modes and region regimes: fitted to event logs, and followed one event at a time."""
