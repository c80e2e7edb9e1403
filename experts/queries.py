from django.db.models import Exists, OuterRef, Q, QuerySet

from experts.models import Application, Invitation, Role, User


def people(*, q: str = "", role: str = "") -> QuerySet[User]:
    if role not in ("", *Role.values):
        return User.objects.none()
    found = User.objects.with_role(role) if role else User.objects.all()
    for word in q.replace("\0", "").split()[:10]:
        found = found.filter(
            Q(name__icontains=word) | Q(email__icontains=word) | Q(affiliation__icontains=word)
        )
    found = found.annotate(is_unvetted=Exists(User.objects.unvetted().filter(pk=OuterRef("pk"))))
    records = ("vettings__subfields", "unvettings__subfields", "acceptances")
    return found.prefetch_related("subfields", "advises", *records)


def vettable(by: User) -> QuerySet[User]:
    """An advisor sees only the experts who claim a subfield of their clusters."""
    if by.is_admin:
        return User.objects.all()
    experts = User.objects.with_role(Role.EXPERT)
    return experts.filter(subfields__in=by.vettable_subfields()).distinct()


def awaiting_vetting(by: User) -> QuerySet[User]:
    experts = User.objects.with_role(Role.EXPERT).filter(is_founder=False)
    experts = experts.filter(pk__in=vettable(by).values("pk")).exclude(pk=by.pk)
    # Someone whose vetting was taken back has had their answer, and waits for none.
    if by.is_admin:
        return experts.filter(vettings=None)
    experts = experts.exclude(unvettings__subfields__cluster__in=by.advises.all())
    return experts.exclude(vettings__subfields__cluster__in=by.advises.all())


def vetted(by: User) -> QuerySet[User]:
    """Those whose vetting this person could take back."""
    return vettable(by).filter(vettings__subfields__in=by.vettable_subfields()).distinct()


def applications(by: User, state: str = "") -> QuerySet[Application]:
    """Those that this person may answer, or could have. Nobody reads their own."""
    found = Application.objects.exclude(email=by.email).prefetch_related("subfields")
    if not by.is_admin:
        found = found.filter(subfields__in=by.vettable_subfields()).distinct()
    return found.filter(state=state) if state in Application.State.values else found


def open_invitations() -> QuerySet[Invitation]:
    found = Invitation.objects.open().exclude(invited_by=None)
    return found.select_related("mail").prefetch_related("subfields")
