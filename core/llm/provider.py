"""One call to an OpenAI-compatible chat server, with each way it can fail put into words."""

import json
import logging
import re
import time
from dataclasses import dataclass, field
from typing import Any, TypeVar
from urllib.parse import urlsplit

from django.conf import settings
from pydantic import BaseModel, ValidationError

from core.errors import Invalid

logger = logging.getLogger(__name__)

Body = dict[str, Any]
Reply = TypeVar("Reply", bound=BaseModel)

MAX_RESPONSE_BYTES = 4 * 2**20
MAX_REPLY_TOKENS = 4000
RELAYED_OPTIONS = ("messages", "response_format", "seed", "stop", "temperature", "top_p")
NOT_A_REPLY = "The model server's answer was not a chat reply. Ask an admin to check its address."
STATUS_MESSAGES = {
    401: "The model provider refused this portal's key. Ask an admin to check it.",
    403: "The model provider refused this portal's key. Ask an admin to check it.",
    404: "The model server does not know this model or address. Ask an admin to check both.",
    413: "The text is too long for this model. Shorten it and try again.",
}


class ModelError(Invalid):
    """The model gave no usable answer. The message says why, for the person who asked."""


class NotServed(ModelError):
    """The request was never worked on, so it cost nothing."""


@dataclass(frozen=True)
class Provider:
    url: str
    model: str
    key: str = field(default="", repr=False)
    timeout: float = 120

    @property
    def host(self) -> str:
        return urlsplit(self.url).netloc.rpartition("@")[2]

    def complete(self, request: Body) -> Body:
        """Send a chat-completions request and return the response, which has a message."""
        import openai

        client = openai.OpenAI(
            base_url=self.url,
            # Left empty, the client would send OPENAI_API_KEY to a server that it was not made for.
            api_key=self.key or "none",
            timeout=self.timeout,
            # A retry is paid for again, and a redirect leads to a host that no admin allowed.
            max_retries=0,
            http_client=openai.DefaultHttpxClient(follow_redirects=False),
        )
        too_slow = f"The model did not answer within {self.timeout:g} seconds. Try again."
        deadline = time.monotonic() + self.timeout
        data = bytearray()
        try:
            with (
                client,
                client.chat.completions.with_streaming_response.create(
                    model=self.model, messages=request["messages"], extra_body=request
                ) as response,
            ):
                # The client's own time-out is for each read, which a trickle never reaches.
                for chunk in response.iter_bytes():
                    data += chunk
                    if time.monotonic() > deadline:
                        raise ModelError(too_slow)
                    if len(data) > MAX_RESPONSE_BYTES:
                        raise ModelError(NOT_A_REPLY)
        except ModelError:
            raise
        except openai.APIStatusError as error:
            logger.warning("%s answered %s (%s)", self.host, error.status_code, error.code)
            wait = error.response.headers.get("retry-after", "")
            raise NotServed(_explain(error.status_code, str(error), wait)) from error
        except openai.APITimeoutError as error:
            raise ModelError(too_slow) from error
        except openai.APIConnectionError as error:
            raise NotServed(f"The model server at {self.host} could not be reached.") from error
        # While the body streams, the client passes on its HTTP library's errors unwrapped.
        except Exception as error:
            broke = "The connection broke before the model's reply was complete. Try again."
            raise ModelError(too_slow if time.monotonic() > deadline else broke) from error
        return _response(data)


def relayed(body: Body) -> Body:
    """A grader's request. Uploaded code wrote the body, so it picks no model, tool or URL."""
    request = {name: body[name] for name in RELAYED_OPTIONS if name in body}
    try:
        inline = all(url.startswith("data:image/") for url in image_urls(request))
        asked = body.get("max_completion_tokens") or body.get("max_tokens") or MAX_REPLY_TOKENS
        request["max_completion_tokens"] = max(1, min(int(asked), MAX_REPLY_TOKENS))
    except (AttributeError, LookupError, OverflowError, TypeError, ValueError):
        inline = False
    if not inline:
        raise ModelError("A grader may send the model only messages of text and inline images.")
    return request


def image_urls(request: Body) -> list[str]:
    return [
        part["image_url"]["url"]
        for message in request["messages"]
        if isinstance(message["content"], list)
        for part in message["content"]
        if part["type"] != "text"
    ]


def finished(response: Body) -> Body:
    reply_text(response)
    return response


def _explain(status: int, detail: str, wait: str) -> str:
    if status == 429 and "insufficient_quota" in detail:
        return "The portal's account with the model provider is out of credit. Tell an admin."
    if status == 429:
        when = f"{wait} seconds" if wait.isdigit() else "a minute"
        return f"The model provider is limiting how often it is asked. Try again in {when}."
    if status == 400 and re.search(r"context[ _](length|size|window)", detail):
        return STATUS_MESSAGES[413]
    if status >= 500:
        return f"The model server failed (error {status}). Try again later."
    return STATUS_MESSAGES.get(
        status, f"The model server turned the request down (error {status}). Tell an admin."
    )


def _response(data: bytearray) -> Body:
    try:
        response = json.loads(data)
        content = response["choices"][0]["message"].get("content")
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise ModelError(NOT_A_REPLY) from error
    if not isinstance(content, str | None):
        raise ModelError(NOT_A_REPLY)
    return response


def reply_text(response: Body) -> str:
    """What the model said, provided that it was willing and that it finished."""
    choice = response["choices"][0]
    if refusal := choice["message"].get("refusal"):
        raise ModelError(f"The model declined to answer: “{str(refusal)[:300]}”")
    if choice.get("finish_reason") == "content_filter":
        raise ModelError("The provider's content filter stopped the reply. Reword the text.")
    if choice.get("finish_reason") == "length":
        raise ModelError("The model's reply was cut off before its end. Try again with less text.")
    if not (text := (choice["message"].get("content") or "").strip()):
        raise ModelError("The model's reply was empty. Try again.")
    return text


def response_format(shape: type[BaseModel]) -> Body:
    import openai

    schema = openai.pydantic_function_tool(shape)["function"]["parameters"]
    return {
        "type": "json_schema",
        "json_schema": {"name": shape.__name__, "schema": schema, "strict": True},
    }


def parse_reply(response: Body, shape: type[Reply]) -> Reply:
    # Servers that ignore `response_format` tend to fence their JSON as Markdown.
    text = re.sub(r"\A```(?:json)?|```\Z", "", reply_text(response))
    try:
        return shape.model_validate_json(text.replace("\\u0000", ""))
    except ValidationError as error:
        raise ModelError("The model's reply was not in the form asked for. Try again.") from error


def configured_provider() -> Provider | None:
    if not (settings.MODEL_URL and settings.MODEL_NAME):
        return None
    return Provider(
        settings.MODEL_URL, settings.MODEL_NAME, settings.MODEL_KEY, settings.MODEL_TIMEOUT
    )
