"""Each person's monthly cap. Money is set aside before a call, so calls at once cannot pass it."""

import json
from contextlib import suppress

from django.db import transaction

from core.llm.models import Charge, ModelPolicy
from core.llm.provider import Body, ModelError, image_urls

BYTES_PER_TOKEN = 3
TOKENS_PER_IMAGE = 1500


@transaction.atomic
def reserve(request: Body, *, user_id: int | None, purpose: str) -> Charge:
    policy = ModelPolicy.objects.select_for_update().get()
    cost = policy.price(_input_tokens(request), request["max_completion_tokens"])
    spent = Charge.objects.this_month().filter(user=user_id).total()
    if spent + cost > policy.monthly_cap:
        raise ModelError(
            f"This would pass the cap of ${policy.monthly_cap:.2f} a month for each person's use "
            f"of the model (${spent:.2f} is spent). It starts again on the 1st, or an admin can "
            "raise it."
        )
    return Charge.objects.create(
        user_id=user_id, purpose=purpose, model=request["model"], cost=cost
    )


def settle(charge: Charge, response: Body) -> None:
    """Charge what the server says was used. If it does not say, the reservation stands."""
    with suppress(LookupError, TypeError, ValueError):
        used = [int(response["usage"][key]) for key in ("prompt_tokens", "completion_tokens")]
        if all(0 <= tokens < 10**7 for tokens in used):
            charge.cost = ModelPolicy.load().price(*used)
            charge.save(update_fields=["cost"])


def _input_tokens(request: Body) -> int:
    images = image_urls(request)
    text = len(json.dumps(request)) - sum(map(len, images))
    return text // BYTES_PER_TOKEN + len(images) * TOKENS_PER_IMAGE
