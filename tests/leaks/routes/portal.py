from core.uploads import services as uploads
from tests.leaks.world import call


def plant(world):
    name = world.marker("formupload", {"engineer"})
    world.rows.form_upload = uploads.begin(owner_id=world.people.engineer.pk, name=name, size=10)


def routes(world):
    return {
        "home": call(),
        "api_errands": call(),
        "admin": call(),
        "demo": call(),
        "setup": call("token"),
        "api_setup": call(),
        "api_uploads": call(),
        "api_upload": call(world.rows.form_upload.pk),
        "health": call(),
        "api_root": call(),
        # Large, and made from the code alone: tests/portal/test_api.py reads them.
        "api_schema": [],
        "api_reference": [],
    }
