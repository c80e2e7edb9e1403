from importlib import import_module
from typing import Any

from django.apps import AppConfig, apps
from django.db.models.signals import post_migrate


def finish_database(using: str, **kwargs: Any) -> None:
    from taxonomy import catalog
    from workflow import search  # no model can be imported before the apps are ready

    catalog.install(using=using)
    search.install_index(using)


class PortalConfig(AppConfig):
    name = "portal"

    def ready(self) -> None:
        import_module("portal.celery")
        post_migrate.connect(finish_database, sender=apps.get_app_config("workflow"))
