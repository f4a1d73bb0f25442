"""Opening the dashboard."""

import typer

app = typer.Typer()
