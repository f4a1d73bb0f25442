import typer

from bellpull.cli.app import app


def all_verbs(command=None, words=()):
    """Every command that can be run, by its words."""
    command = command or typer.main.get_command(app)
    if not hasattr(command, "commands"):
        return {words: command}
    return {
        name: verb
        for word, child in command.commands.items()
        for name, verb in all_verbs(child, (*words, word)).items()
    }


def flags_of(verb):
    options = (param for param in verb.params if param.param_type_name == "option")
    return [flag for option in options for flag in (*option.opts, *option.secondary_opts)]


def arguments_of(verb):
    arguments = (param for param in verb.params if param.param_type_name == "argument")
    return [one.name.upper() if one.required else f"[{one.name.upper()}]" for one in arguments]
