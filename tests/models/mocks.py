"""A mock provider for each protocol."""

from models.mock_anthropic import Anthropic
from models.mock_gemini import Gemini
from models.mock_openai import ChatCompletions, Responses

MOCKS = (ChatCompletions, Responses, Anthropic, Gemini)
