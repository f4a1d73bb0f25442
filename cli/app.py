"""Gathers the verbs."""

from typing import Annotated

import typer

from bellpull.cli.commands import (
    agents,
    connect,
    dashboard,
    dead_letters,
    delivery,
    launch,
    messaging,
    operating,
    run,
    serving,
    sharing,
    tasks,
    watch,
    workspaces,
)

app = typer.Typer(
    help="A message broker for AI agents. Start with `bellpull up`, or see `bellpull demo`.",
    no_args_is_help=True,
    context_settings={"help_option_names": ["-h", "--help"]},
    # A traceback's locals could show a key.
    pretty_exceptions_enable=False,
)
app.add_typer(serving.app)
app.add_typer(operating.app)
app.add_typer(dashboard.app)
app.add_typer(messaging.app)
app.add_typer(tasks.app)
app.add_typer(agents.joining_app)
app.add_typer(connect.app)
app.add_typer(launch.app)
app.add_typer(watch.app)
app.add_typer(run.app)
agents.app.add_typer(delivery.app)
app.add_typer(agents.app, name="agent")
workspaces.app.add_typer(sharing.claim_app)
app.add_typer(workspaces.app, name="workspace")
app.add_typer(sharing.app, name="share")
app.add_typer(sharing.guest_app)
app.add_typer(dead_letters.app, name="dead-letters")


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"bellpull {version('bellpull')}")
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    pass
