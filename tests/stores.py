"""Object stores on the loopback address, with dummy keys. No test may reach any other."""

import contextlib
import threading
import uuid
from dataclasses import dataclass, field

import pytest

KEY_ID, SECRET = "DUMMYKEYID0123456789", "dummy/secret+0123456789"


@contextlib.contextmanager
def serving(app):
    """The address of a WSGI application."""
    from werkzeug.serving import WSGIRequestHandler, make_server

    class Quiet(WSGIRequestHandler):
        def log(self, *_):
            pass

    server = make_server("127.0.0.1", 0, app, threaded=True, request_handler=Quiet)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    try:
        yield f"http://127.0.0.1:{server.port}"
    finally:
        server.shutdown()
        server.server_close()


@dataclass
class Bucket:
    """A bucket of moto's S3. `intercept` may answer a request in its place."""

    name: str = field(default_factory=lambda: f"lake-{uuid.uuid4().hex[:8]}")
    endpoint: str = ""
    client: object = None
    intercept: object = None

    @property
    def options(self):
        return {
            "aws_access_key_id": KEY_ID,
            "aws_secret_access_key": SECRET,
            "aws_region": "us-east-1",
            "aws_endpoint_url": self.endpoint,
        }

    @property
    def flags(self):
        return [f"--storage-option={name}={value}" for name, value in self.options.items()]

    def url(self, key):
        return f"s3://{self.name}/{key}"

    def put(self, key, content):
        self.client.put_object(Bucket=self.name, Key=key, Body=content)
        return self.url(key)

    def get(self, key):
        return self.client.get_object(Bucket=self.name, Key=key)["Body"].read()


@contextlib.contextmanager
def s3_bucket():
    moto = pytest.importorskip("moto.server", reason="moto is not installed")
    import boto3

    bucket, s3 = Bucket(), moto.create_backend_app("s3")

    def app(request, respond):
        answer = bucket.intercept and bucket.intercept(request)
        return (answer or s3)(request, respond)

    with serving(app) as bucket.endpoint:
        bucket.client = boto3.client(
            "s3", "us-east-1", endpoint_url=bucket.endpoint,
            aws_access_key_id=KEY_ID, aws_secret_access_key=SECRET,
        )  # fmt: skip
        bucket.client.create_bucket(Bucket=bucket.name)
        yield bucket
