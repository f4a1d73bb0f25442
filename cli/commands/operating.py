"""The operator's verbs for looking after a broker."""

import typer

app = typer.Typer()
