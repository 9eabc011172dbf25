"""The server's two origins: the manager's, and the one set apart for plugins' static pages."""

from dataclasses import dataclass

from starlette.types import Scope


@dataclass(frozen=True)
class Origins:
    main_port: int
    pages_port: int

    @property
    def main(self) -> str:
        return f"http://127.0.0.1:{self.main_port}"

    @property
    def pages(self) -> str:
        return f"http://127.0.0.1:{self.pages_port}"

    def is_pages(self, scope: Scope) -> bool:
        return bool(scope["server"][1] == self.pages_port)
