"""Inviting many people from a CSV or XLSX file. Nothing is sent before the preview is confirmed."""

import re
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Literal

from django.core import signing
from django.core.exceptions import ValidationError
from django.core.files import File
from django.core.validators import validate_email
from django.db import transaction

from core.errors import Invalid
from engine.capped import Cap
from engine.formats import MAX_BYTES, read_table
from engine.shapes.tables import Table, heading_key
from experts import invitations
from experts.models import Invitation, Role, User
from taxonomy.models import Subfield
from taxonomy.subfield_names import SubfieldNames

MAX_ROWS = 1000
TICKET_LIFE = timedelta(days=1)
TICKET_SALT = "experts.invitation_list"
HEADINGS = {
    "email": ("email", "email address", "mail", "work email", "emails"),
    "name": ("name", "full name"),
    "first": ("first name", "given name", "forename"),
    "last": ("last name", "family name", "surname"),
    "affiliation": ("affiliation", "organisation", "organization", "institution", "company"),
    "roles": ("roles", "role", "role(s)"),
    "subfields": ("subfields", "subfield", "subfield(s)", "subfield id", "subdomain"),
}
ROLE_NAMES = {heading_key(name): role for role in Role for name in (role.value, role.label)}
MAX_LENGTHS = {"email": 254, "name": 150, "affiliation": 200}


@dataclass
class Row:
    number: int
    email: str
    name: str = ""
    affiliation: str = ""
    roles: list[Role] = field(default_factory=list)
    subfields: list[Subfield] = field(default_factory=list)
    outcome: Literal["invite", "skip", "fault"] = "invite"
    message: str = ""

    @property
    def details(self) -> list[object]:
        ids = [subfield.id for subfield in self.subfields]
        return [self.email, self.roles, self.name, self.affiliation, ids]


@dataclass(frozen=True)
class Preview:
    rows: list[Row]
    ignored_columns: list[str]

    @property
    def to_invite(self) -> list[Row]:
        return [row for row in self.rows if row.outcome == "invite"]

    @property
    def faults(self) -> list[Row]:
        return [row for row in self.rows if row.outcome == "fault"]

    @property
    def ticket(self) -> str:
        """The rows to invite, signed: what is sent is exactly what was shown."""
        rows = [row.details for row in self.to_invite]
        return signing.dumps(rows, salt=TICKET_SALT, compress=True)


def preview(*, by: User, file: File) -> Preview:
    by.require(Role.ADMIN)
    name = file.name or "The file"
    expected = [heading for headings in HEADINGS.values() for heading in headings]
    data = file.read(MAX_BYTES + 1)
    table = Cap(name, len(data)).run(read_table, data, name, expect=expected)
    columns = _columns(table, name)
    if not table.rows:
        raise Invalid(f"{name} lists nobody below its headings in row {table.header_row}.")
    if len(table.rows) > MAX_ROWS:
        raise Invalid(f"{name} has {len(table.rows):,} rows. Invite up to {MAX_ROWS:,} at a time.")
    subfields, known = SubfieldNames(Subfield.objects.all()), _known_addresses()
    rows: list[Row] = []
    first: dict[str, Row] = {}
    totals = table.totals(columns["email"])
    for number, cells in table.numbered():
        values = {key: cells[columns[key]] if key in columns else "" for key in HEADINGS}
        rows.append(row := Row(number, values["email"]))
        try:
            _fill(row, values, subfields)
        except Invalid as error:
            is_total = number in totals
            row.outcome, row.message = ("skip", "A total.") if is_total else ("fault", str(error))
            continue
        if (earlier := first.setdefault(row.email, row)) is not row:
            same = earlier.details == row.details
            row.outcome = "skip" if same else "fault"
            row.message = f"Repeats row {earlier.number}{'' if same else ', with other details'}."
        elif row.email in known:
            row.outcome, row.message = "skip", known[row.email]
    return Preview(rows, [heading for heading in table.columns if heading not in columns.values()])


@transaction.atomic
def send(*, by: User, ticket: str) -> list[Invitation]:
    """Skips whoever has joined or been invited since the preview, so it is safe to repeat."""
    by.require(Role.ADMIN)
    try:
        rows = signing.loads(ticket, salt=TICKET_SALT, max_age=TICKET_LIFE)
    except signing.BadSignature:
        raise Invalid(
            "This preview has expired. Upload the list again; nothing was sent."
        ) from None
    known, subfields = _known_addresses(), Subfield.objects.in_bulk()
    return [
        invitations.issue(by, email, roles, name, affiliation, [subfields[id_] for id_ in ids])
        for email, roles, name, affiliation, ids in rows
        if email not in known
    ]


def _known_addresses() -> dict[str, str]:
    invited = Invitation.objects.open().values_list("email", flat=True)
    members = User.objects.values_list("email", flat=True)
    known = dict.fromkeys(invited, "Already has an open invitation.")
    return known | dict.fromkeys(members, "Already has an account.")


def _columns(table: Table, name: str) -> dict[str, str]:
    columns = {key: found for key, names in HEADINGS.items() if (found := table.column(*names))}
    if "email" not in columns:
        if any("@" in heading for heading in table.columns):
            cause = "it holds an address, where headings should be"
        else:
            cause = f"no column is headed “email” (found: {', '.join(table.columns[:8])})"
        raise Invalid(
            f"{name}, row {table.header_row}: {cause}. Head the columns email, name, "
            "affiliation, roles and subfields; only email is needed."
        )
    return columns


def _fill(row: Row, values: dict[str, str], subfields: SubfieldNames) -> None:
    # Mail programs copy an address as: Sample Expert <expert@example.org>;
    pasted = re.fullmatch(r'"?([^<>@]*?)"?\s*<([^<>]+)>[;,]?', values["email"])
    shown, address = pasted.groups() if pasted else ("", values["email"])
    row.email = address.lower().removeprefix("mailto:").strip(" ;,'")
    parts = [values["first"], values["last"]]
    if values["name"]:  # beside one half of a name, "name" is the other half
        parts = [values["name"]] if all(parts) else [parts[0], values["name"], parts[1]]
    row.name = " ".join(" ".join(parts).split()) or shown
    row.affiliation = " ".join(values["affiliation"].split())
    if not row.email:
        raise Invalid("There is no e-mail address.")
    for key, limit in MAX_LENGTHS.items():
        if len(getattr(row, key)) > limit:
            raise Invalid(f"The {key} is longer than {limit} characters.")
    try:
        validate_email(row.email)
    except ValidationError:
        raise Invalid(f"“{values['email']}” is not one e-mail address.") from None
    row.roles = _roles(values["roles"])
    row.subfields = subfields.parse(values["subfields"])
    row.message = subfields.doubt(values["subfields"])


def _roles(text: str) -> list[Role]:
    roles = set()
    for name in re.split(r"[,;|/+&\n]|\band\b", text, flags=re.IGNORECASE):
        if key := heading_key(name).removesuffix("s"):
            if key not in ROLE_NAMES:
                choices = ", ".join(Role.values)
                raise Invalid(f"“{name.strip()[:40]}” is not a role. The roles are {choices}.")
            roles.add(ROLE_NAMES[key])
    return [role for role in Role if role in roles] or [Role.EXPERT]
