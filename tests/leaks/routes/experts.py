from experts import applications, invitations, services
from experts.models import Application
from tests.leaks.world import ADMINS, call


def plant(world):
    admin, author = world.people.admin, world.people.author
    address = f"{world.marker('invited', ADMINS)}@example.org"
    world.rows.invitation = invitations.invite(by=admin, email=address, roles=["expert"])
    evidence = world.marker("evidence", ADMINS)
    services.vet(author, by=admin, subfields=author.subfields.all(), evidence=evidence)
    services.issue_token(author, name=world.marker("token", {"author"}))
    applicant = world.marker("applicant", ADMINS)
    applications.apply(
        user=None,
        name=applicant,
        email=f"{applicant}@example.org",
        years_of_experience=9,
        subfields=author.subfields.all(),
        evidence=evidence,
    )


def routes(world):
    application = Application.objects.get().pk
    author, invitation = world.people.author, world.rows.invitation.pk
    token = author.tokens.get().pk
    search = call(queries=[{}, {"q": "name"}, {"role": "reviewer"}])
    return {
        "experts:people": search,
        "experts:person": call(author.pk),
        "experts:vet": call(author.pk),
        "experts:unvet": call(author.pk),
        "experts:api_unvettings": call(author.pk),
        "experts:terms": call(),
        "experts:terms_version": call(1),
        "experts:write_terms": call(),
        "experts:api_current_terms": call(),
        "experts:api_terms": call(),
        "experts:api_accept_terms": call(),
        "experts:invitations": call(),
        "experts:invite": call(),
        "experts:revoke_invitation": call(invitation),
        "experts:accept": call(world.rows.invitation.key.hex),
        "experts:invite_list": call(),
        "experts:send_list": call(),
        "experts:apply": call(),
        "experts:applied": call(),
        "experts:vetting": call(),
        "experts:api_preview_list": call(),
        "experts:api_send_list": call(),
        "experts:api_unvetted": call(),
        "experts:api_apply": call(),
        "experts:api_applications": call(),
        "experts:application": call(application),
        "experts:api_approve": call(application),
        "experts:api_decline": call(application),
        "experts:profile": call(),
        "experts:tokens": call(),
        "experts:revoke_token": call(token),
        "experts:api_me": call(),
        "experts:api_tokens": call(),
        "experts:api_token": call(token),
        "experts:api_people": search,
        "experts:api_person": call(author.pk),
        "experts:api_vettings": call(author.pk),
        "experts:api_invitations": call(body={"email": "new@example.org"}),
        "experts:api_invitation": call(invitation),
        "experts:api_accept": call(),
    }
