import io
import threading
import zipfile
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pandas as pd
import pytest

from explain_core.data.examples import EXAMPLES, load_example, needs_download
from explain_core.data.examples.download import PublicFile
from explain_core.data.examples.loans import simulate_loans
from explain_core.data.preparation import prepare
from explain_core.errors import InputError


def zipped(member, content):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr(member, content)
    return packed.getvalue()


@pytest.fixture
def server(monkeypatch):
    """A loopback server that answers every request with its `body`."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.server.requests += 1
            self.send_response(200)
            self.end_headers()
            self.wfile.write(self.server.body)

        def log_message(self, *_):
            pass

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as running:
        running.requests, running.url = 0, f"http://127.0.0.1:{running.server_port}/set.zip"
        threading.Thread(target=running.serve_forever, args=[0.01], daemon=True).start()
        yield running
        running.shutdown()


@pytest.fixture
def small_file(server):
    server.body = zipped("hour.csv", "hr,cnt\n1,10\n2,32\n")
    return PublicFile("small.csv", server.url, "hour.csv", (2, 2), {"cnt": 42})


@pytest.mark.parametrize(
    ("name", "rows"), [("loans", 12_000), ("motor_claims", 20_000), ("bike_sharing_2011", 8_645)]
)
def test_bundled_examples_need_no_network(name, rows):
    assert not needs_download(name)
    data = prepare(load_example(name).frame, **EXAMPLES[name].keywords)
    assert len(data.frame) == rows
    assert set(data.features).isdisjoint({"Loan ID", "casual", "registered"})


@pytest.mark.parametrize(("name", "features"), [("bike_sharing", 9), ("taiwan_credit", 23)])
def test_public_examples_are_read_from_the_data_folder(data_dir, name, features):
    assert not needs_download(name)
    data = prepare(load_example(name).frame, **EXAMPLES[name].keywords)
    assert len(data.features) == features


@pytest.mark.parametrize(
    ("name", "copy"),
    [
        ("bike_sharing", "bike_sharing_hour.csv"),
        ("taiwan_credit", "taiwan_credit_two_headers.xlsx"),
    ],
)
def test_the_real_tables_pass_the_check(data_dir, server, tmp_path, monkeypatch, name, copy):
    monkeypatch.delenv("GLASSBOOST_DATA_DIR")
    public = replace(EXAMPLES[name].public_file, url=server.url, member=copy)
    server.body = zipped(copy, (data_dir / copy).read_bytes())
    assert EXAMPLES[name].keywords["target"] in public.read(tmp_path).frame


def test_a_download_is_kept_and_fetched_again_if_damaged(server, small_file, tmp_path):
    assert not small_file.is_at_hand(tmp_path)
    for _ in range(2):
        assert small_file.read(tmp_path).frame["cnt"].tolist() == [10, 32]
    assert (server.requests, small_file.is_at_hand(tmp_path)) == (1, True)
    (tmp_path / "small.csv").write_text("hr,cnt\n1,10\n")
    assert len(small_file.read(tmp_path).frame) == 2


@pytest.mark.parametrize(
    "body",
    [b"<html>Sign in</html>", zipped("day.csv", "a"), zipped("hour.csv", "hr,cnt\n1,10\n2,33\n")],
    ids=["page", "other file", "other numbers"],
)
def test_a_wrong_download_is_refused_and_not_kept(server, small_file, tmp_path, body):
    server.body = body
    with pytest.raises(InputError, match="not the expected"):
        small_file.read(tmp_path)
    assert list(tmp_path.iterdir()) == []


def test_offline_gives_a_plain_message(server, small_file, tmp_path):
    server.shutdown()
    server.server_close()
    with pytest.raises(InputError, match="may be offline"):
        small_file.read(tmp_path)


def test_an_unknown_example_lists_the_known_ones():
    with pytest.raises(InputError, match="'loans'"):
        load_example("lones")


def test_loans_are_seeded_and_debt_weighs_more_on_a_variable_rate():
    loans = simulate_loans()
    pd.testing.assert_frame_equal(loans, simulate_loans())
    groups = [loans["Rate type"], loans["Debt to income"] > 35]
    risk = (loans["Defaulted"] == "Yes").groupby(groups).mean().unstack()
    rise = np.log(risk / (1 - risk)).diff(axis="columns")[True]
    assert rise["Variable"] > rise["Fixed"] + 0.8
    assert 0.02 < loans["Credit score"].isna().mean() < 0.1


def test_the_motor_book_needs_only_its_target():
    data = prepare(load_example("motor_claims").frame, "Claims")
    assert (data.schema.exposure, data.schema.time) == ("Exposure", "Start")
    assert data.setup.special == {"Months since a claim": (-9, -8)}
    assert {"Policy", "Claim cost"} <= set(data.setup.inactive)
