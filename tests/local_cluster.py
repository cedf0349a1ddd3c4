"""A Dask cluster inside the test's own process, on loopback."""

from distributed import Client


def local_client():
    pages = dict.fromkeys(["dashboard_address", "worker_dashboard_address"], "127.0.0.1:0")
    return Client(
        processes=False, protocol="tcp://", host="127.0.0.1", n_workers=1, threads_per_worker=2, **pages
    )
