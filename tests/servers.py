"""Real servers on loopback: SeaweedFS for S3, and OpenSearch. `.ci/install-servers` installs them.

Tests import the fixtures `s3_server`, `bucket` and `opensearch_server` from here, and are marked `servers`.
`python -m tests.servers` runs the S3 server until it is interrupted.
"""

import contextlib
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
import uuid
from pathlib import Path

import pytest
import requests

from tweetlab.base import s3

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


def _program(path):
    if not (HOME / path).exists():
        pytest.fail(f"{HOME / path} is absent. Run .ci/install-servers")
    return HOME / path


@contextlib.contextmanager
def _running(command, folder, port, **options):
    """Run a server for the length of the block, which begins once `port` is open."""
    log, deadline = Path(folder, "log"), time.monotonic() + 240
    with log.open("w") as output:
        server = subprocess.Popen(command, cwd=folder, stdout=output, stderr=output, **options)
    try:
        while True:
            with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                break
            if server.poll() is not None or time.monotonic() > deadline:
                pytest.fail(f"{command[0]} did not start:\n{log.read_text()[-2000:]}")
            time.sleep(0.2)
        yield
    finally:
        server.kill()
        server.wait()


@contextlib.contextmanager
def seaweedfs():
    """Start a server on an empty folder, and give its endpoint once it stores objects."""
    import boto3

    names = [f"{part}.port{kind}" for part in ("s3", "master", "volume", "filer") for kind in ("", ".grpc")]
    ports = dict(zip(names, free_ports(len(names)), strict=True))
    endpoint = f"http://127.0.0.1:{ports['s3.port']}"
    with tempfile.TemporaryDirectory() as folder:
        command = [_program("bin/weed"), "server", f"-dir={folder}", "-ip=127.0.0.1", "-ip.bind=127.0.0.1"]
        command += ["-s3", "-s3.port.iceberg=0", "-master.telemetry=false", "-master.volumeSizeLimitMB=64"]
        command += ["-volume.max=100", *(f"-{name}={port}" for name, port in ports.items())]
        # SeaweedFS takes the keys that it will accept from its environment.
        with _running(command, folder, ports["s3.port"], env=aws_settings(endpoint)):
            with pointed_at(endpoint):
                boto3.Session().client("s3").create_bucket(Bucket="tweetlab")
                s3.put_bytes("s3://tweetlab/.ready", b"yes", overwrite=True)
            yield endpoint


@contextlib.contextmanager
def opensearch():
    """Start a one-node cluster on an empty folder, and give its URL once it takes indexes."""
    program, (port, transport) = _program("libexec/opensearch/bin/opensearch"), free_ports(2)
    url = f"http://127.0.0.1:{port}"
    with tempfile.TemporaryDirectory() as folder:
        config = shutil.copytree(program.parent.parent / "config", Path(folder, "config"))
        # The stock options log to the installation's own folder.
        options = (config / "jvm.options").read_text().replace("logs/", f"{folder}/")
        (config / "jvm.options").write_text(options)
        user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
        for path in [folder, *Path(folder).rglob("*")] if user else ():
            shutil.chown(path, user)
        settings = {"discovery.type": "single-node", "network.host": "127.0.0.1", "http.port": port}
        settings |= {"transport.port": transport, "path.data": f"{folder}/data", "path.logs": folder}
        settings |= {"cluster.routing.allocation.disk.threshold_enabled": "false"}
        environment = {
            "PATH": os.defpath,
            "OPENSEARCH_JAVA_HOME": str(HOME / "lib/jvm"),
            "OPENSEARCH_JAVA_OPTS": "-Xms512m -Xmx512m -XX:TieredStopAtLevel=1",
            "OPENSEARCH_PATH_CONF": str(config),
            "OPENSEARCH_TMPDIR": folder,
        }
        command = [program, *(f"-E{name}={value}" for name, value in settings.items())]
        with _running(command, folder, port, env=environment, user=user):
            health = f"{url}/_cluster/health?wait_for_status=yellow&timeout=120s"
            requests.get(health, timeout=130).raise_for_status()
            yield url


@pytest.fixture(scope="session")
def opensearch_server():
    with opensearch() as url:
        yield url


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
