from django.db.models import Q, QuerySet

from experts.models import UNVETTED, Application, Invitation, Role, User


def people(*, q: str = "", role: str = "") -> QuerySet[User]:
    found = User.objects.with_role(role) if role in Role.values else User.objects.all()
    for word in q.replace("\0", "").split()[:10]:
        found = found.filter(
            Q(name__icontains=word) | Q(email__icontains=word) | Q(affiliation__icontains=word)
        )
    return found.prefetch_related("subfields", "vettings__subfields", "advises")


def vettable(by: User) -> QuerySet[User]:
    """An advisor sees only the experts who claim a subfield of their clusters."""
    if by.is_admin:
        return User.objects.all()
    experts = User.objects.with_role(Role.EXPERT)
    return experts.filter(subfields__in=by.vettable_subfields()).distinct()


def awaiting_vetting(by: User) -> QuerySet[User]:
    experts = User.objects.with_role(Role.EXPERT).filter(is_founder=False)
    experts = experts.filter(pk__in=vettable(by).values("pk")).exclude(pk=by.pk)
    if by.is_admin:
        return experts.filter(UNVETTED)
    return experts.exclude(vettings__subfields__cluster__in=by.advises.all())


def applications(by: User, state: str = "") -> QuerySet[Application]:
    """Those that this person may answer, or could have. Nobody reads their own."""
    found = Application.objects.exclude(email=by.email).prefetch_related("subfields")
    if not by.is_admin:
        found = found.filter(subfields__in=by.vettable_subfields()).distinct()
    return found.filter(state=state) if state in Application.State.values else found


def open_invitations() -> QuerySet[Invitation]:
    found = Invitation.objects.open().exclude(invited_by=None)
    return found.select_related("mail").prefetch_related("subfields")
