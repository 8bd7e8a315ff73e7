"""Reading and writing URLs: on moto's S3, and on stand-ins for Google's and Azure's stores."""

import base64
import gzip
import io
import json
import socket
import traceback
import warnings
from email.utils import formatdate

import polars as pl
import pytest
from budgets import SALES, SMALL, assert_same_panel
from polars.testing import assert_frame_equal
from stores import KEY_ID, SECRET, serving
from werkzeug.wrappers import Request, Response

import fastcv as fc
from fastcv.cli import main
from fastcv.io import outputs

FORMATS = {".parquet": "parquet", ".csv": "csv", ".jsonl": "ndjson", ".arrow": "ipc"}


def packed(frame, format="parquet", **options):
    getattr(frame, f"write_{format}")(buffer := io.BytesIO(), **options)
    return buffer.getvalue()


def assert_sales(source, options):
    panel = assert_same_panel(source, storage_options=options)
    assert_frame_equal(panel.to_frame(), fc.Panel(SALES).to_frame())


def failure(call, kind):
    """The error of a call, after checking that nothing about it shows a key."""
    with pytest.raises(fc.FastcvError) as caught:
        call()
    error = caught.value
    shown = "".join(traceback.format_exception(error)) + repr(error) + repr(error.__context__)
    assert error.kind == kind, error
    assert SECRET not in shown and KEY_ID not in shown and len(str(error)) < 300
    return str(error)


@pytest.mark.parametrize(("ending", "format"), FORMATS.items())
def test_an_object_in_each_format(bucket, ending, format):
    assert_sales(bucket.put(f"sales{ending}", packed(SALES, format)), bucket.options)
    fc.evaluate(SALES, output=bucket.url(f"out{ending}"), storage_options=bucket.options)
    assert_frame_equal(
        getattr(pl, f"read_{format}")(bucket.get(f"out{ending}")),
        fc.evaluate(SALES),
        check_dtypes=format in ("parquet", "ipc"),
    )


def test_text_as_people_save_it(bucket):
    text = packed(SALES, "csv", separator=";", decimal_comma=True, line_terminator="\r\n")
    assert_sales(bucket.put("a.csv.gz", gzip.compress(b"Sales\r\n" + text)), bucket.options)
    url = bucket.put("b.csv", "unique_id,ds,y\nKöln,1,2\n".encode("cp1252"))
    assert "Download" in failure(
        lambda: fc.Panel(url, storage_options=bucket.options), "bad_encoding"
    )


@pytest.mark.parametrize("name", ["part-0.parquet", "000000_0", "part-0.csv"])
def test_folders_and_patterns(bucket, name):
    rows = SALES.with_columns(half=pl.col("unique_id") > "sku_30")
    for (half,), part in rows.group_by("half"):
        content = packed(part, "csv" if "csv" in name else "parquet")
        bucket.put(f"sales [1].parquet/half={half}/{name}", content)
    for other in ("sales [1].parquet/_SUCCESS", "sales [1].parquet2/a.csv"):
        bucket.put(other, b"litter")
    for key in ("sales [1].parquet", "sales*t/", "*t/half=*", f"**/{name}"):
        assert_sales(bucket.url(key), bucket.options)


def test_forecasts_winners_and_reports(bucket):
    options, mine, winners = bucket.options, fc.predict(SALES, fc.CV()), fc.select(SALES)
    data, log = bucket.put("a.parquet", packed(SALES)), bucket.put("f.csv", packed(mine, "csv"))
    panel, expected = fc.Panel(data, storage_options=options), fc.score(SALES, mine)
    assert_frame_equal(fc.score(panel, log), expected)
    assert_frame_equal(fc.score(data, mine, storage_options=options), expected)
    assert_frame_equal(fc.score(SALES, log, storage_options=options, memory=SMALL), expected)
    url = bucket.put("w.parquet", packed(winners))
    assert_frame_equal(
        fc.predict(SALES, fc.Future(2), winners=url, storage_options=options),
        fc.predict(SALES, fc.Future(2), winners=winners),
    )
    page = fc.report(panel, output=bucket.url("r.html"))
    assert bucket.get("r.html").decode().strip() == page.strip()
    assert SECRET not in page + repr(panel) + repr(vars(panel))


def test_the_command(bucket, tmp_path):
    SALES.write_parquet(local := str(tmp_path / "a.parquet"))
    for number, data in enumerate([local, bucket.put("a.parquet", packed(SALES))]):
        flags = [*bucket.flags, "--storage-option", "max_retries=1"]
        assert main(["evaluate", data, "-o", bucket.url(f"{number}.parquet"), *flags]) == 0
        assert_frame_equal(pl.read_parquet(bucket.get(f"{number}.parquet")), fc.evaluate(SALES))
    assert main(["report", local, "-o", bucket.url("r.html"), *bucket.flags]) == 0
    assert b"</html>" in bucket.get("r.html")
    assert main(["evaluate", local, *bucket.flags]) == 2


@pytest.mark.parametrize("key", ["a.parquet", "a.csv", "folder", "*.csv"])
def test_what_is_not_there(bucket, key):
    for url in (bucket.url(key), f"s3://no-such-bucket/{key}"):
        failure(lambda url=url: fc.Panel(url, storage_options=bucket.options), "not_found")


@pytest.mark.parametrize("status", [400, 403])
def test_refused_keys_are_not_repeated(bucket, status):
    url, kind = bucket.put("a.parquet", b"old"), "refused" if status == 403 else "damaged_file"
    bucket.intercept = lambda _: Response(f"Bad key {KEY_ID} {SECRET}", status)
    failure(lambda: fc.Panel(url, storage_options=bucket.options), kind)
    failure(lambda: fc.evaluate(SALES, output=url, storage_options=bucket.options), kind)
    bucket.intercept = None
    assert bucket.get("a.parquet") == b"old"


def test_keys_that_may_read_but_not_list(bucket):
    url = bucket.put("a/b.parquet", packed(SALES))
    bucket.intercept = lambda request: "list-type" in request["QUERY_STRING"] and Response("", 403)
    assert_sales(url, bucket.options)
    failure(lambda: fc.Panel(bucket.url("a/*"), storage_options=bucket.options), "refused")
    failure(lambda: fc.Panel(bucket.url("a"), storage_options=bucket.options), "refused")


@pytest.mark.parametrize("format", ["parquet", "csv"])
def test_a_server_that_dies_while_it_is_read(bucket, tmp_path, format, capsys):
    bucket.put(f"sales/0.{format}", packed(SALES[::2], format))
    bucket.put(f"sales/1.{format}", second := packed(SALES[1::2], format))

    def hang_up(request, respond):
        size = len(second)
        start, stop = Request(request).range.range_for_length(size) or (0, size)
        head = f"HTTP/1.1 206 Partial Content\r\nContent-Length: {stop - start}\r\nETag: 1\r\n"
        head += f"Content-Range: bytes {start}-{stop - 1}/{size}\r\n\r\n"
        request["werkzeug.socket"].sendall(head.encode() + second[start : stop - 1])
        request["werkzeug.socket"].shutdown(socket.SHUT_RDWR)
        return Response()(request, respond)

    bucket.intercept = lambda request: (
        "/1." in request["PATH_INFO"] and "HTTP_RANGE" in request and hang_up
    )
    (output := tmp_path / "out.csv").write_text("old")
    assert main(["evaluate", bucket.url("sales"), "-o", str(output), *bucket.flags]) == 3
    assert "broke off" in capsys.readouterr().err
    assert output.read_text() == "old"


def test_a_server_that_is_gone(bucket):
    with serving(Response()) as endpoint:
        options = {**bucket.options, "aws_endpoint_url": endpoint, "max_retries": 1}
    failure(lambda: fc.Panel(bucket.url("a"), storage_options=options), "unreachable")
    output = bucket.url("a.csv")
    failure(lambda: fc.evaluate(SALES, output=output, storage_options=options), "unreachable")


@pytest.mark.parametrize("ending", FORMATS)
def test_a_failed_run_leaves_the_old_object(bucket, ending):
    def frames():
        yield from (SALES, SALES)
        raise KeyboardInterrupt

    url = bucket.put(f"out{ending}", b"old")
    with pytest.raises(KeyboardInterrupt):
        outputs.write(frames(), url, bucket.options)
    with warnings.catch_warnings(action="error"), pytest.raises(fc.FastcvWarning):
        fc.evaluate(SALES, output=url, storage_options=bucket.options)
    assert bucket.get(f"out{ending}") == b"old"


def test_mistakes(bucket):
    options, url = bucket.options, bucket.put("sales/a.parquet", packed(SALES))
    for source, more, advice in [
        (url, {"aws_endpont": "x"}, "Is it 'endpoint'"),
        (url, {"secret": SECRET}, "'secret' is unknown"),
        (url, {SECRET: ""}, "one is unknown"),
        (url, {"max_retries": "many"}, "must be a number"),
        (url.replace("//", f"//{KEY_ID}:{SECRET}@"), {}, "holds a key"),
        (f"{url}?sig={SECRET}", {}, "holds a key"),
        (f"{bucket.endpoint}/a.csv?sig={SECRET}", {}, "not http://"),
        (bucket.url("a.xlsx"), {}, "Download"),
    ]:
        with pytest.raises(fc.FastcvError, match=advice) as caught:
            fc.Panel(source, storage_options=options | more)
        assert SECRET not in str(caught.value)
    for data in (url, bucket.url("sales"), bucket.url("sales/**/*.parquet")):
        with pytest.raises(fc.FastcvError, match="also an input"):
            fc.evaluate(data, output=url, storage_options=options)
    failure(lambda: fc.Panel(SALES, storage_options=options), "unused_option")
    failure(lambda: fc.evaluate(SALES, storage_options=options), "unused_option")


def plain_store(objects):
    """As much of Google's XML interface and of Azure's as listing, reading and writing take."""
    stamp = formatdate(0, usegmt=True)

    def listing(request):
        sizes = {
            k: len(v) for k, v in objects.items() if k.startswith(request.args.get("prefix", ""))
        }
        if "list-type" in request.args:
            item = "<Contents><Key>{}</Key><Size>{}</Size><LastModified>2024-01-01T00:00:00Z"
            item += "</LastModified></Contents>"
            whole = "<ListBucketResult>{}</ListBucketResult>"
        else:
            item = "<Blob><Name>{}</Name><Properties><Content-Length>{}</Content-Length>"
            item += f"<Last-Modified>{stamp}</Last-Modified><Content-Type>a/b</Content-Type>"
            item += "</Properties></Blob>"
            whole = "<EnumerationResults><Blobs>{}</Blobs></EnumerationResults>"
        return Response(whole.format("".join(item.format(*pair) for pair in sizes.items())))

    @Request.application
    def app(request):
        key, headers = request.path.partition("/lake/")[2], {"ETag": '"1"', "Last-Modified": stamp}
        if not key:
            return listing(request)
        if request.method == "PUT":
            objects[key] = request.get_data()
            return Response(status=201, headers=headers)
        if key not in objects:
            return Response(status=404)
        whole = Response(objects[key], headers=headers)
        return whole.make_conditional(request, True, len(objects[key]))

    return app


@pytest.mark.parametrize("scheme", ["gs", "az"])
def test_other_clouds(scheme):
    objects = {"s/a.parquet": packed(SALES[:900]), "s/b.csv": packed(SALES[900:], "csv")}
    with serving(plain_store(objects)) as endpoint:
        account = dict.fromkeys(["private_key", "private_key_id", "client_email"], "dummy")
        account |= {"gcs_base_url": endpoint, "disable_oauth": True}
        options = {
            "gs": {"service_account_key": json.dumps(account), "allow_http": True},
            "az": {
                "account_name": "dummy",
                "account_key": base64.b64encode(SECRET.encode()).decode(),
                "azure_endpoint": endpoint,
            },
        }[scheme]
        assert_sales(f"{scheme}://lake/s", options)
        fc.evaluate(SALES, output=f"{scheme}://lake/out.parquet", storage_options=options)
        failure(lambda: fc.Panel(f"{scheme}://lake/no.csv", storage_options=options), "not_found")
    assert_frame_equal(pl.read_parquet(objects["out.parquet"]), fc.evaluate(SALES))
