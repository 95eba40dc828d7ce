"""The page that `--help` prints."""

from typing import Any

from typer.core import TyperCommand


class PlainHelpCommand(TyperCommand):
    """Says what to type, where some versions of Typer show Python's types, such as `<bool>`."""

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        """Return the words that follow the command's name in the usage line."""
        return ["[OPTIONS]", *map(_as_typed, self._params(ctx, "argument"))]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        """Write a section for the arguments, and one for the options."""
        for kind in ("argument", "option"):
            if rows := [(_as_typed(x), _meaning(x)) for x in self._params(ctx, kind)]:
                with formatter.section(f"{kind.capitalize()}s"):
                    formatter.write_dl(rows)

    def _params(self, ctx: Any, kind: str) -> list[Any]:
        params = (param for param in self.get_params(ctx) if not getattr(param, "hidden", False))
        return [param for param in params if param.param_type_name == kind]


def _as_typed(param: Any) -> str:
    value = str(param.metavar or param.name.upper())
    if param.param_type_name == "argument":
        return (value if param.required else f"[{value}]") + ("" if param.nargs == 1 else "...")
    names = ", ".join([*sorted(param.opts, key=len), *param.secondary_opts])
    return names if param.is_flag else f"{names} {value}"


def _meaning(param: Any) -> str:
    text: str = param.help or ""
    if param.param_type_name == "argument":
        return text
    if param.required:
        return f"{text} Required."
    if param.is_flag:
        return f"{text} On by default." if param.default is True else text
    return text if param.default is None else f"{text} By default {param.default}."
