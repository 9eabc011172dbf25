"""Counting a text's tokens with no tokenizer: high for English, close for Chinese or Japanese."""

BYTES_PER_TOKEN = 3


def count_tokens(text: str) -> int:
    return len(text.encode(errors="replace")) // BYTES_PER_TOKEN


def truncate_to_tokens(text: str, max_tokens: int) -> str:
    kept = text.encode(errors="replace")[: max(0, max_tokens) * BYTES_PER_TOKEN]
    return text if count_tokens(text) <= max_tokens else kept.decode(errors="ignore")
