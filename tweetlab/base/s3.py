"""Objects on S3 or a compatible server. Keys and the endpoint come from boto3's own settings."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any, BinaryIO

from tweetlab.base.errors import TweetlabError, import_extra

_ERRORS: dict[int, type[OSError]] = {403: PermissionError, 404: FileNotFoundError, 412: FileExistsError}


def list_objects(url: str) -> Iterator[tuple[str, int, str]]:
    """The URL, size and ETag of the object at `url`, or of every object in that folder."""
    bucket, key = _split(url)
    folder = f"{key.rstrip('/')}/" if key else ""
    with _explained(url):
        for page in _client().get_paginator("list_objects_v2").paginate(Bucket=bucket, Prefix=key):
            for entry in page.get("Contents", []):
                name = entry["Key"]
                if (name == key or name.startswith(folder)) and not name.endswith("/"):
                    yield f"s3://{bucket}/{name}", entry["Size"], entry["ETag"].strip('"')


def open_object(url: str) -> BinaryIO:
    """A buffered, seekable reader that streams the object."""
    with _explained(url):
        return import_extra("smart_open.s3", "s3").open(*_split(url), "rb", client=_client())


def put_bytes(url: str, data: bytes | BinaryIO, overwrite: bool) -> None:
    """Store a whole object or nothing. Unless `overwrite`, an existing one raises FileExistsError."""
    bucket, key = _split(url)
    with _explained(url):
        _client().put_object(Bucket=bucket, Key=key, Body=data, **({} if overwrite else {"IfNoneMatch": "*"}))


def put_file(url: str, local_path: str | Path, overwrite: bool = False) -> None:
    """`put_bytes` for the content of a file. Unless `overwrite`, it may have up to 5 GiB."""
    with open(local_path, "rb") as file, _explained(url):
        if overwrite:
            _client().upload_fileobj(file, *_split(url))
        else:
            put_bytes(url, file, overwrite=False)


def download(url: str, local_path: str | Path) -> None:
    """Copy an object to a file, which appears only once it is whole."""
    with _explained(url):
        _client().download_file(*_split(url), str(local_path))


def delete(url: str) -> None:
    """Remove an object, if it exists."""
    bucket, key = _split(url)
    with _explained(url):
        _client().delete_object(Bucket=bucket, Key=key)


def endpoint() -> str:
    """The address of the server that `s3://` URLs lead to."""
    with _explained("s3://"):
        return _client().meta.endpoint_url


def _split(url: str) -> tuple[str, str]:
    # Not urlsplit: "#" and "?" are ordinary characters in a key.
    bucket, _, key = url.removeprefix("s3://").partition("/")
    if not bucket:
        raise TweetlabError(f"{url} names no bucket. Write s3://BUCKET/FOLDER.")
    return bucket, key


def _client() -> Any:
    # Connections must not cross a fork, and a notebook may change its AWS settings between cells.
    return _client_for(os.getpid(), frozenset(item for item in os.environ.items() if "AWS_" in item[0]))


@lru_cache(maxsize=1)
def _client_for(process: int, settings: frozenset[tuple[str, str]]) -> Any:
    session = import_extra("boto3", "s3").Session()
    config = import_extra("botocore.config", "s3").Config(
        connect_timeout=10,
        retries={"mode": "standard"},
        # Many compatible servers refuse the checksum trailers that boto3 adds by default.
        request_checksum_calculation="when_required",
        response_checksum_validation="when_required",
    )
    return session.client("s3", config=config)


@contextmanager
def _explained(url: str) -> Iterator[None]:
    errors = import_extra("botocore.exceptions", "s3")
    try:
        yield
    except errors.ClientError as error:
        status = error.response["ResponseMetadata"]["HTTPStatusCode"]
        raise _ERRORS.get(status, OSError)(f"{url}: {error}") from error
    except errors.NoCredentialsError as error:
        raise TweetlabError(
            f"{url}: no AWS credentials. Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE."
        ) from error
    except errors.BotoCoreError as error:
        raise OSError(f"{url}: {error}") from error
