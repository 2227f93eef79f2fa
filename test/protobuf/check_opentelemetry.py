#!/usr/bin/env python3
"""Runs the code in docs/opentelemetry.md on made-up spans, and checks each report and its plan."""

import json
import math
import re
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path
from random import Random
from statistics import mean
from typing import Any

import needs

needs.package("protobuf", 7)
needs.package("opentelemetry-proto", 1)

from opentelemetry.proto.trace.v1.trace_pb2 import Span, Status, TracesData  # noqa: E402
from session import connect  # noqa: E402

PAGE = Path(__file__).resolve().parents[2] / "docs/opentelemetry.md"
DATABASE = "opentelemetry"
ROUTE, CODE = "http.route", "http.response.status_code"

Report = dict[Any, list[Any]]  # the other columns, by the first


def make_span(random: Random) -> Span:
    start = 1_700_000_000 * 10**9 + random.getrandbits(50)
    span = Span(
        trace_id=random.randbytes(16),
        span_id=random.randbytes(8),
        name=random.choice(["GET", "POST", "SELECT shop.orders", "publish", ""]),
        kind=random.choice([Span.SPAN_KIND_SERVER, Span.SPAN_KIND_CLIENT]),
        start_time_unix_nano=start,
        end_time_unix_nano=start + random.getrandbits(30),
    )
    for key in random.sample([ROUTE, CODE, "url.scheme", "server.address"], random.randint(0, 4)):
        value = span.attributes.add(key=key).value
        if key == CODE:
            value.int_value = random.randint(200, 599)
        else:
            value.string_value = random.choice(["/", "/orders", "/orders/{id}", "/café"])
    if random.random() < 0.3:
        span.status.code = random.choice([Status.STATUS_CODE_OK, Status.STATUS_CODE_ERROR])
        span.events.add(name="exception").attributes.add(key=ROUTE).value.string_value = "/event"
    return span


def attribute(span: Span, key: str, kind: str) -> Any:
    return next((getattr(a.value, kind) for a in span.attributes if a.key == key), None)


def expected_reports(spans: list[Span]) -> list[Report]:
    by_name, codes_by_route = defaultdict(list), defaultdict(list)
    for span in spans:
        by_name[span.name].append(span)
        if span.kind == Span.SPAN_KIND_SERVER:
            route = attribute(span, ROUTE, "string_value")
            codes_by_route[route].append(attribute(span, CODE, "int_value"))
    keys = Counter(a.key for span in spans for a in span.attributes)
    return [
        {
            name: [
                len(group),
                mean(span.end_time_unix_nano - span.start_time_unix_nano for span in group),
                sum(span.status.code == Status.STATUS_CODE_ERROR for span in group),
            ]
            for name, group in by_name.items()
        },
        {route: [len(codes), max(filter(None, codes))] for route, codes in codes_by_route.items()},
        {key: [count] for key, count in keys.items()},
    ]


def same(answer: Any, expected: Report) -> bool:
    actual = {key: rest for key, *rest in (row.values() for row in answer)}
    return actual.keys() == expected.keys() and all(
        math.isclose(a, b, rel_tol=1e-12)
        for key in expected
        for a, b in zip(actual[key], expected[key], strict=True)
    )


def blocks(language: str) -> list[str]:
    return re.findall(rf"```{language}\n(.*?)```", PAGE.read_text(encoding="utf-8"), re.DOTALL)


def main() -> int:
    random, traces, spans = Random(1), TracesData(), []
    for _ in range(10):
        scopes = traces.resource_spans.add().scope_spans
        for _ in range(3):
            spans += (batch := [make_span(random) for _ in range(random.randrange(150))])
            scopes.add(spans=batch)
    reports = [block.rstrip(";\n") for block in blocks("sql") if "GROUP BY" in block]
    setup = "".join(block for block in blocks("sql") if "GROUP BY" not in block)

    problems = []
    with connect(DATABASE) as session, tempfile.TemporaryDirectory() as directory:
        Path(directory, "traces.binpb").write_bytes(traces.SerializeToString())
        subprocess.run([sys.executable, "-c", *blocks("python")], cwd=directory, check=True)
        session.run(f"\\cd '{directory}'\n{setup}")
        session.await_cache("spans")
        for query, expected in zip(reports, expected_reports(spans), strict=True):
            for offload in ("off", "force"):
                answer = json.loads(session.answer(offload, query))
                if isinstance(answer, str) or not same(answer, expected):
                    problems.append(f"{query}\nwith offload {offload}: {answer}\nnot {expected}")
            plan = session.plan(query)
            if plan.get("Custom Plan Provider") != "GpuAgg" or not plan.get("Cached Pages"):
                problems.append(f"{query}\nwas not run whole by GpuAgg: {plan}")
    print("\n".join(problems) or f"{len(reports)} reports on {len(spans)} spans, all offloaded")
    return int(bool(problems))


if __name__ == "__main__":
    sys.exit(main())
