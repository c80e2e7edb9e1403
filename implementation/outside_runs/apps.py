from django.apps import AppConfig


class OutsideRunsConfig(AppConfig):
    name = "implementation.outside_runs"
    label = "elsewhere"  # stored databases and backups know it by this
