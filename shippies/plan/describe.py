"""A step in one line, for previews and commit messages."""

from textwrap import shorten

from shippies.plan import types as t


def describe(step: t.Step) -> str:
    return shorten(_sentence(step), 200, placeholder=" …")


def _sentence(step: t.Step) -> str:
    match step:
        case t.Edit() | t.Create() | t.Delete():
            return f"{step.kind.title()} {step.file}"
        case t.Command():
            return f"Run {step.run}"
        case t.Rewrite():
            return f"Rewrite {step.pattern or 'the matches of a rule'} to {step.to}"
        case t.Rename():
            return f"Rename {step.symbol} to {step.to}"
        case t.Move():
            return f"Move {step.module or step.symbol} to {step.to}"
        case t.Signature():
            verb = f"Add {step.add} to" if step.add else f"Remove {step.remove} from"
            return f"{verb} {step.symbol}"
        case t.Task():
            return step.prompt
