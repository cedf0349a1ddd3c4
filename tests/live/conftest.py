from tests.collectors.conftest import jetstream, kafka, own_settings  # noqa: F401
