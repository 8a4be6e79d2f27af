"""The `rasch` command."""

import pkgutil
import sys
from importlib import import_module
from typing import Annotated

import typer

from rasch_engine import __version__
from rasch_engine.cli import commands
from rasch_engine.errors import RaschError, describe
from rasch_engine.workflow.launch import collect_less_garbage

_ORDER = ["init", "check", "run", "status", "diff", "impact", "release", "audit", "history"]
_SHARED_OPTIONS = ("-C", "--exam")


def _version(asked: bool) -> None:
    if asked:
        print(f"rasch-engine {__version__}")
        raise typer.Exit


def build_app() -> typer.Typer:
    app = typer.Typer(
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )

    @app.callback()
    def _(
        version: Annotated[
            bool, typer.Option("--version", callback=_version, help="Show the version.")
        ] = False,
    ) -> None:
        """Calibrate, score, release and audit exams that are given every year."""

    names = [module.name for module in pkgutil.iter_modules(commands.__path__)]
    for name in sorted(names, key=lambda name: [*_ORDER, name].index(name)):
        command = import_module(f"{commands.__name__}.{name}").command
        # Left to itself, the list of commands cuts each summary short.
        app.command(name, short_help=(command.__doc__ or "").partition("\n")[0])(command)
    return app


def main(arguments: list[str] | None = None) -> None:
    """Run a command, and exit with its status."""
    collect_less_garbage()
    words = list(sys.argv[1:] if arguments is None else arguments)
    # As with git, `-C DIR` may also come before the command.
    early: list[str] = []
    while len(words) > 2 and words[0] in _SHARED_OPTIONS:
        early, words = early + words[:2], words[2:]
    try:
        build_app()(words[:1] + early + words[1:], prog_name="rasch")
    except (RaschError, OSError) as error:
        for problem in describe(error).splitlines():
            print(f"Error: {problem}", file=sys.stderr)
        sys.exit(1)
