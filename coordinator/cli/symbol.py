"""`symbol find|definition|references`."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from coordinator.cli.context import Json, root, show
from shippies.errors import Refused, Rejected

if TYPE_CHECKING:
    from lsp.lookup import Place

app = typer.Typer(
    help="Look a symbol up.\n\nExample: shippies-coord symbol find total", no_args_is_help=True
)
Name = Annotated[str, typer.Argument(help="A dotted name, path::Name, or a bare name.")]


@app.command()
def find(name: Name, as_json: Json = False) -> None:
    """List the definitions whose name holds NAME.

    Example: shippies-coord symbol find total
    """
    _answer("find", name, as_json, lambda place: f"{place.path}:{place.line}: {place.name}")


@app.command()
def definition(name: Name, as_json: Json = False) -> None:
    """Show where NAME is defined.

    Example: shippies-coord symbol definition shop.pricing.calc_total
    """
    _answer("definition", name, as_json, str)


@app.command()
def references(name: Name, as_json: Json = False) -> None:
    """List every use of NAME. Those that cannot be decided are listed too.

    Example: shippies-coord symbol references shop.pricing.calc_total --json
    """
    _answer("references", name, as_json, str)


def _answer(
    question: Literal["find", "definition", "references"],
    name: str,
    as_json: bool,
    line: "Callable[[Place], str]",
) -> None:
    import anyio

    from lsp.lookup import open_lookup
    from shippies.checkout import working_tree
    from shippies.config import load_config

    async def ask() -> "list[Place]":
        checkout = root()
        async with open_lookup(working_tree(checkout), checkout, load_config(checkout)) as lookup:
            places: list[Place] = await getattr(lookup, question)(name)
            return places

    try:
        places = anyio.run(ask)
    except Rejected as error:
        raise Refused(str(error)) from None
    show(places, as_json, lambda found: "\n".join(map(line, found)) or f"Nothing is named {name}.")
