from tests.servers import bucket, s3_server  # noqa: F401
