"""The one way to a chat model: only if an admin allows it, within a cap, and never unrecorded.

A call can take minutes, so make it from a job and outside any transaction.
"""

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from core.llm import spending
from core.llm.models import CachedReply, ModelPolicy
from core.llm.provider import (
    MAX_REPLY_TOKENS,
    Body,
    ModelError,
    NotServed,
    Provider,
    Reply,
    configured_provider,
    finished,
    parse_reply,
    relayed,
    response_format,
)
from engine.hashing import hash_json

T = TypeVar("T")


def why_unavailable(*, reference: bool = False) -> str:
    """A sentence to show in place of a model's help; empty when the model may be asked."""
    if (provider := configured_provider()) is None:
        return "No model is set up on this portal."
    policy = ModelPolicy.load()
    if policy.allowed_url != provider.url:
        return "No admin has allowed private text to go to the model provider."
    if reference and not policy.reference_allowed:
        return "No admin has allowed reference files to go to the model provider."
    return ""


@dataclass(frozen=True)
class Client:
    """`on_send(provider)` runs just before text leaves: record the exposure there.

    Set `reference` if the text may hold a task's reference, or any correct output.
    """

    user_id: int | None
    purpose: str
    on_send: Callable[[Provider], object]
    reference: bool = False

    def ask(self, shape: type[Reply], *, instructions: str, text: str) -> Reply:
        request = {
            "messages": [
                {"role": "system", "content": instructions},
                {"role": "user", "content": text},
            ],
            "response_format": response_format(shape),
            "max_completion_tokens": MAX_REPLY_TOKENS,
        }
        return self._call(request, partial(parse_reply, shape=shape))

    def relay(self, body: Body) -> Body:
        """A sandbox's `Relay`."""
        return self._call(relayed(body), finished)

    def act(self, request: Body) -> Body:
        """One turn of the built-in agent. The portal wrote the request, so it may name tools."""
        return self._call(request, lambda response: response)

    def _call(self, request: Body, read: Callable[[Body], T]) -> T:
        provider = configured_provider()
        if (reason := why_unavailable(reference=self.reference)) or provider is None:
            raise ModelError(reason)
        request = {**request, "model": provider.model}
        key = hash_json([provider.url, request])
        if cached := CachedReply.objects.filter(hash=key).first():
            return read(json.loads(cached.response))
        charge = spending.reserve(request, user_id=self.user_id, purpose=self.purpose)
        try:
            self.on_send(provider)
            response = provider.complete(request)
        except NotServed:
            charge.delete()
            raise
        spending.settle(charge, response)
        result = read(response)
        reply = CachedReply(hash=key, response=json.dumps(response))
        CachedReply.objects.bulk_create([reply], ignore_conflicts=True)
        return result
