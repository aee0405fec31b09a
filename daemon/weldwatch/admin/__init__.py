"""Looking after an installation: its checks, its systemd units and its models."""
