"""The `goeswith` command: its subcommands, and how a failure becomes an exit status."""

import atexit
import gc
import os
import sys
from importlib import import_module

import click

from goeswith._cli.messages import tell
from goeswith._core.errors import Error

COMMANDS = ("logs", "cluster", "mine")


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        return getattr(import_module(f"goeswith._cli.{cmd_name}"), cmd_name)

    def invoke(self, ctx: click.Context) -> None:
        try:
            if sys.stdout is None:
                raise Error("Standard output is closed.")
            super().invoke(ctx)
            sys.stdout.flush()
        except Error as error:
            tell(f"Error: {error}")
            ctx.exit(1)
        except MemoryError:
            tell("Error: Out of memory. Try a higher threshold or less input.")
            ctx.exit(1)
        except KeyboardInterrupt:
            ctx.exit(130)
        except BrokenPipeError:
            # Python flushes standard output once more as it exits.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        except OSError as error:  # Such as a full disk.
            tell(f"Error: {error}")
            ctx.exit(1)


@click.group("goeswith", cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="goeswith")
def main() -> None:
    """Find what goes together: pages in access logs, topics in documents, items in baskets."""
    atexit.register(gc.freeze)  # Python's last collections would take a tenth of a small run.
