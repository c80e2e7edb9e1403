import os
from typing import Any

import smart_open.s3
from boto3.s3.transfer import TransferConfig
from django.core.files import File
from storages.backends.s3 import S3Storage


class LeanS3Storage(S3Storage):
    """S3 in little memory. By default a read fetches the whole file, a write holds ten parts."""

    _opened: tuple[int, Any] = (0, None)

    def get_default_settings(self) -> dict[str, Any]:
        return super().get_default_settings() | {
            # Above an upload's chunk, which is then streamed in one request.
            "transfer_config": TransferConfig(use_threads=False, multipart_threshold=16 * 2**20),
        }

    @property
    def connection(self) -> Any:
        """One for each process. Threads share its client, which is safe, as each costs 10 MB.

        Forks must not: on a socket that they inherit, each would read the others' answers.
        """
        if self._opened[0] != os.getpid():
            self._connections.connection = None
            self._opened = (os.getpid(), super().connection)
        return self._opened[1]

    @property
    def bucket(self) -> Any:
        return self.connection.Bucket(self.bucket_name)

    def _open(self, name: str, mode: str = "rb") -> File:
        """It streams, can seek, and takes up a dropped connection where it ended."""
        client = self.connection.meta.client
        stream: Any = smart_open.s3.open(self.bucket_name, name, mode, client=client)
        return File(stream, name)
