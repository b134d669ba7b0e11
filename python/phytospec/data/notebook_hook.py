"""How an object comes to show itself in a notebook.

Views need figures, which lie in a higher layer. So the package's root supplies them.
"""

from collections.abc import Callable
from typing import ClassVar


class ShownInNotebooks:
    _html_view: ClassVar[Callable[[object], str]]

    def _repr_html_(self) -> str:
        return ShownInNotebooks._html_view(self)


def use_views(html_view: Callable[[object], str]) -> None:
    ShownInNotebooks._html_view = html_view
