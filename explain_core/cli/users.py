"""The commands that manage a shared server's accounts."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from explain_core.cli.serve import workspace_option
from explain_core.terminal import tell
from explain_core.workspace.users import ROLES, Role

if TYPE_CHECKING:
    from explain_core.workspace.accounts import Accounts

_ROLE = click.Choice(ROLES)


@click.group()
def users() -> None:
    """Manage who may sign in. A running server follows each change at once."""


@users.command()
@click.argument("name")
@click.option("--role", type=_ROLE, default="viewer", help="What the user may do.")
@click.option("--no-password", is_flag=True, help="The user comes only through a sign-in proxy.")
@workspace_option
def add(name: str, role: Role, no_password: bool, workspace: Path | None) -> None:
    """Add an account. The password is asked for, or read from a pipe."""
    account = _accounts(workspace).add(name, role, None if no_password else _new_password())
    tell(f"Added {account.name} as {account.role}.")


@users.command("list")
@workspace_option
def list_accounts(workspace: Path | None) -> None:
    """Print each account's name and role."""
    accounts = _accounts(workspace).all()
    for account in accounts:
        remark = "" if account.password_hash else "\tno password"
        click.echo(f"{account.name}\t{account.role}{remark}")
    if not accounts:
        tell("There are no accounts in this workspace.")


@users.command("role")
@click.argument("name")
@click.argument("role", type=_ROLE)
@workspace_option
def set_role(name: str, role: Role, workspace: Path | None) -> None:
    """Give a user another role."""
    _accounts(workspace).set_role(name, role)
    tell(f"{name} is now {role}.")


@users.command("password")
@click.argument("name")
@workspace_option
def set_password(name: str, workspace: Path | None) -> None:
    """Give a user a new password, and sign them out everywhere."""
    accounts = _accounts(workspace)
    accounts.set_password(accounts.get(name).name, _new_password())
    tell(f"{name} has a new password, and is signed out.")


@users.command()
@click.argument("name")
@workspace_option
def remove(name: str, workspace: Path | None) -> None:
    """Remove an account, and sign its user out. What they wrote stays."""
    _accounts(workspace).remove(name)
    tell(f"Removed {name}.")


def _accounts(folder: Path | None) -> "Accounts":
    from explain_core.workspace.workspace import Workspace

    workspace = Workspace(folder)
    tell(f"Workspace: {workspace.folder}")
    return workspace.accounts


def _new_password() -> str:
    """A password is never an argument, where other users and the shell's history would see it."""
    if sys.stdin.isatty():
        return click.prompt("Password", hide_input=True, confirmation_prompt=True, err=True)
    return sys.stdin.readline().rstrip("\r\n")
