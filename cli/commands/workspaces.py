"""The operator's verbs. They go to the store itself, so they need no key."""

from typing import Annotated, Literal

import typer

from bellpull.cli import output
from bellpull.cli.options import Json

app = typer.Typer(help="Make and list workspaces, as the operator.", no_args_is_help=True)

Plan = Literal["unlimited", "free"]
Url = Annotated[
    str | None, typer.Option(help="The broker's address, for the key file. Default: this home's.")
]


@app.command()
def create(
    name: str,
    plan: Plan = "unlimited",
    allow_private_urls: Annotated[
        bool, typer.Option("--allow-private-urls", help="Let its webhooks reach this network.")
    ] = False,
    url: Url = None,
    as_json: Json = False,
) -> None:
    """Make a workspace and save its owner's key file."""
    from bellpull.cli import operator

    key_file = operator.run(
        lambda session: operator.create(session, name, url, allow_private_urls, plan)
    )
    result = {"name": key_file.name, "key_file": str(key_file.path)}
    output.show(result, f"The owner key of {key_file.name} is in {key_file.path}.", as_json)


@app.command()
def rotate_key(name: str, url: Url = None, as_json: Json = False) -> None:
    """Give a workspace a new owner key and save it. The old one stops working at once."""
    from bellpull.cli import operator

    key_file = operator.run(lambda session: operator.rotate_key(session, name, url))
    result = {"name": key_file.name, "key_file": str(key_file.path)}
    output.show(result, f"The new owner key is in {key_file.path}.", as_json)


@app.command()
def set_plan(name: str, plan: Plan, as_json: Json = False) -> None:
    """Change a workspace's plan."""
    from bellpull.broker.identity import workspaces
    from bellpull.cli import operator

    changed = operator.run(lambda session: workspaces.set_plan(session, name, plan))
    output.show({"name": changed.name, "plan": plan}, f"{changed.name} is on {plan}.", as_json)


@app.command("list")
def list_workspaces(as_json: Json = False) -> None:
    """List the workspaces."""
    from bellpull.broker.identity import workspaces
    from bellpull.cli import operator

    found = operator.run(workspaces.list_all)
    result = {"workspaces": [workspace.model_dump(exclude={"created_at"}) for workspace in found]}
    rows = ((workspace.name, workspace.handle, workspace.plan, workspace.id) for workspace in found)
    output.show(
        result, output.Table(("Name", "Handle", "Plan", "Id"), rows, "No workspaces yet."), as_json
    )
