"""Where telemetry hears of turns and model requests."""

from contextlib import AbstractContextManager, nullcontext

from nekohost.models.requests import Reply
from nekohost.models.saved_model import SavedModel


class ModelObserver:
    """As it stands, it observes nothing. Each method's block lasts as long as what it names."""

    def turn(self, *, by_user: bool) -> AbstractContextManager[object]:
        return nullcontext()

    def request(self, model: SavedModel, reply: Reply) -> AbstractContextManager[object]:
        return nullcontext()

    def for_plugin(self, plugin_id: str, run_id: str | None) -> AbstractContextManager[object]:
        """The requests of tasks that begin in the block are that plugin's. See `AskModel`."""
        return nullcontext()
