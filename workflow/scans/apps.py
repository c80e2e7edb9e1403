from django.apps import AppConfig


class ScansConfig(AppConfig):
    name = "workflow.scans"
    label = "editor"  # stored databases and backups know it by this
