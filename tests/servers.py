"""A real S3 server (SeaweedFS) on loopback. `python -m tests.servers` runs one until it is interrupted.

Tests import the fixtures `s3_server` and `bucket` from here, and are marked `servers`.
"""

import contextlib
import os
import signal
import socket
import subprocess
import tempfile
import time
import uuid
from pathlib import Path

import pytest

from tweetlab import s3

HOME = Path(os.environ.get("TWEETLAB_SERVERS", Path(__file__).resolve().parent.parent / ".servers"))


def free_ports(count):
    with contextlib.ExitStack() as stack:
        listeners = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [listener.getsockname()[1] for listener in listeners]


def aws_settings(endpoint):
    """The environment that keeps boto3 on `endpoint` and away from the user's own keys."""
    return {
        "AWS_ENDPOINT_URL": endpoint,
        "AWS_ACCESS_KEY_ID": "testing",
        "AWS_SECRET_ACCESS_KEY": "testing",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    }


@contextlib.contextmanager
def pointed_at(endpoint):
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("AWS_")]:
            patch.delenv(name)
        for name, value in aws_settings(endpoint).items():
            patch.setenv(name, value)
        yield


@contextlib.contextmanager
def seaweedfs():
    """Start a server on an empty folder, and give its endpoint once it stores objects."""
    program = HOME / "seaweedfs" / "bin" / "weed"
    if not program.exists():
        pytest.fail(
            f"{program} is absent. Run: micromamba create -p {HOME}/seaweedfs -c conda-forge seaweedfs"
        )
    names = [f"{part}.port{kind}" for part in ("s3", "master", "volume", "filer") for kind in ("", ".grpc")]
    ports = dict(zip(names, free_ports(len(names)), strict=True))
    endpoint = f"http://127.0.0.1:{ports['s3.port']}"
    with tempfile.TemporaryDirectory() as folder, open(Path(folder, "log"), "w") as log:
        command = [program, "server", f"-dir={folder}", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-s3"]
        command += ["-s3.port.iceberg=0", "-master.telemetry=false", "-master.volumeSizeLimitMB=64"]
        command += ["-volume.max=100", *(f"-{name}={port}" for name, port in ports.items())]
        # SeaweedFS takes the keys that it will accept from its environment.
        server = subprocess.Popen(command, cwd=folder, env=aws_settings(endpoint), stdout=log, stderr=log)
        try:
            with pointed_at(endpoint):
                _create_bucket(server, ports["s3.port"], Path(log.name))
            yield endpoint
        finally:
            server.kill()
            server.wait()


def _create_bucket(server, port, log):
    import boto3

    deadline = time.monotonic() + 120
    while True:
        with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            break
        if server.poll() is not None or time.monotonic() > deadline:
            pytest.fail(f"SeaweedFS did not start:\n{log.read_text()[-2000:]}")
        time.sleep(0.2)
    boto3.Session().client("s3").create_bucket(Bucket="tweetlab")
    s3.put_bytes("s3://tweetlab/.ready", b"yes", overwrite=True)


@pytest.fixture(scope="session")
def s3_server():
    with seaweedfs() as endpoint:
        yield endpoint


@pytest.fixture
def bucket(s3_server):
    """The URL of an empty folder on the server, with the AWS settings in the environment."""
    with pointed_at(s3_server):
        yield f"s3://tweetlab/{uuid.uuid4().hex}"


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with contextlib.suppress(KeyboardInterrupt), seaweedfs() as address:
        print("The bucket s3://tweetlab lasts until you press Ctrl-C. In another shell:")
        print("export", *(f"{name}={value}" for name, value in aws_settings(address).items()), flush=True)
        signal.pause()
