"""How the installation is doing: the alarms that a process raises, and the health that people and monitors read."""
