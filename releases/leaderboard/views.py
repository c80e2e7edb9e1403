from django.contrib.auth.decorators import login_not_required
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render

from experts.auth import Request, role_required
from experts.models import Role
from releases.leaderboard.contamination import MEASURES, compare
from releases.leaderboard.standings import RANKED_FROM, items_of, standings
from releases.models import Release
from releases.public.queries import find_release
from trials.models import Tier


@login_not_required
def leaderboard(request: HttpRequest, number: int | None = None) -> HttpResponse:
    release = Release.objects.last() if number is None else find_release(number)
    if (tier := request.GET.get("tier", "")) not in ("", *Tier.values):
        raise Http404
    if release is None:
        return render(request, "releases/leaderboard/leaderboard.html")
    items = items_of(release, tier)
    context = {
        "release": release,
        "releases": Release.objects.reverse(),
        "tier": tier,
        "tiers": Tier.choices,
        "rows": standings(release, tier),
        "tasks": items.values("listing").order_by().distinct().count(),
        "variants": items.count(),
        "ranked_from": RANKED_FROM,
    }
    return render(request, "releases/leaderboard/leaderboard.html", context)


@role_required(Role.ADMIN)
def contamination(request: Request) -> HttpResponse:
    if (measure := request.GET.get("measure", "score")) not in MEASURES:
        raise Http404
    context = {"comparison": compare(measure), "measure": measure}
    return render(request, "releases/leaderboard/contamination.html", context)
