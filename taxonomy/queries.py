"""What the taxonomy's pages read."""

from django.db.models import Q, QuerySet

from taxonomy import onet_credit
from taxonomy.models import Occupation, OnetLoad, Subfield


def attribution() -> str:
    load = OnetLoad.objects.first()
    return onet_credit.attribution(load.version if load else onet_credit.SHIPPED_VERSION)


def subfields() -> QuerySet[Subfield]:
    return Subfield.objects.select_related("cluster").prefetch_related("crosswalk__occupation")


def occupations(q: str = "") -> QuerySet[Occupation]:
    found = Occupation.objects.all()
    for word in q.replace("\0", "").split()[:10]:
        found = found.filter(Q(title__icontains=word) | Q(code__startswith=word))
    return found
