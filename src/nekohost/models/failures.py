"""Why a request to a model failed, in the provider's own words and with fitting advice."""

from nekohost.models.saved_model import SavedModel
from nekohost.support.errors import Code, HostError
from nekohost.support.phrases import ModelFailure, phrased
from nekohost.wire.surrogates import well_formed

MAX_SAID_CHARACTERS = 700

Reason = ModelFailure

_SENTENCES: dict[Reason, str] = {
    "model_unreachable": "cannot be reached, or hung up. Is it running, at that address?",
    "model_proxy_unusable": (
        "cannot be asked. Check ALL_PROXY, HTTPS_PROXY and SSL_CERT_FILE in the host's environment."
    ),
    "model_key_refused": "refused the key. Check the key in Settings, and what it may use.",
    "model_out_of_credit": "wants payment. Check your credit and quota with the provider.",
    "model_not_found": (
        "was not found. Check the address, which usually ends in /v1, and the model's name in "
        "Settings."
    ),
    "model_busy": "is busy, or the key's quota is used up. Try again later.",
    "model_server_failed": "reported an error of its own. Try again later.",
    "model_overflowed": "cannot read that much at once. Send less, or use a larger model.",
    "model_refused_content": "refused the content of the request.",
    "model_filtered": "had its reply stopped by a content filter.",
    "model_rejected_feature": (
        "rejected the request. If it cannot take images or tools, say so in Settings."
    ),
    "model_rejected": "rejected the request.",
    "model_silent": "was silent for {seconds} s. Try again.",
    "model_broke_off": "broke off its reply. Try again.",
    "model_unreadable": (
        "sent something that is no chat reply. Check the address, which usually ends in /v1, and "
        "the protocol in Settings."
    ),
    "model_endless": "wrote more than a reply may hold, and was stopped.",
}


class ModelError(HostError):
    def __init__(
        self,
        model: SavedModel,
        reason: Reason,
        said: str = "",
        status: int | None = None,
        retry_after: float | None = None,
    ) -> None:
        said = said.replace(model.key, "[key]") if model.key else said  # Providers quote it.
        self.reason = reason
        self.said: str = well_formed(said[:MAX_SAID_CHARACTERS])
        """The provider's words, or else those of the connection."""
        self.status = status
        """The provider's HTTP status."""
        self.retry_after = retry_after
        seconds = f"{model.timeout_seconds:g}"
        sentence = f"The model at {model.server} {_SENTENCES[reason].format(seconds=seconds)}"
        message = phrased(sentence, reason, server=model.server, seconds=seconds)
        if quote := f"{status}: {self.said}".removesuffix(": ") if status else self.said:
            message = phrased(f"{sentence} ({quote})", "model_said", what=message, said=quote)
        super().__init__(Code.MODEL_FAILED, message, {"status": status, "reason": reason})

    @property
    def is_transient(self) -> bool:
        """An error inside a stream is not: the provider has by then taken the request."""
        is_refusal = self.status and self.reason in ("model_busy", "model_server_failed")
        return bool(is_refusal) or self.reason == "model_unreachable"

    @property
    def blames_request(self) -> bool:
        """The same request would fail again, and so would a longer one."""
        rejections = ("model_refused_content", "model_rejected_feature", "model_rejected")
        return self.reason in (*rejections, "model_filtered", "model_overflowed")
