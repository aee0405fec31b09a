"""One module a command. Each has a Typer named `app`, and imports what is heavy inside the command."""
