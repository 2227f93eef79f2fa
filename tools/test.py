#!/usr/bin/env python3
"""Runs pg_gpu's tests. Start it through "make test" or tools/sandbox.

The suites are regress, isolation, differential, docs, engine, protobuf, soak, tap and unit. Logs
and differences are left in tmp_check/.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
LOGS = ROOT / "tmp_check"
REPORT_LINES = 150  # of each failure; the whole of it is in LOGS
NEEDS_ICU = re.compile(r'COLLATE "\S+-x-icu"|provider = icu|use GpuCollations', re.IGNORECASE)


@dataclass
class Result:
    name: str
    passed: bool
    seconds: float
    report: str = ""  # a summary if it passed, the evidence if not
    skipped: bool = False


def run(*command: str | Path) -> tuple[bool, str]:
    process = subprocess.run(
        command,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
        check=False,
    )
    return process.returncode == 0, process.stdout


def name_of(test: Path) -> str:
    """Within its suite. The larger suites have a folder for each subject."""
    has_subject = test.parent.parent.name in ("sql", "tap")
    return f"{test.parent.name}/{test.stem}" if has_subject else test.stem


def pgxs_tests() -> Path:
    return Path(run("pg_config", "--pkglibdir")[1].strip()) / "pgxs/src/test"


def tap_modules() -> Path:
    """conda-forge's PostgreSQL lacks them, and those of Debian's drive any newer server too."""
    places = [pgxs_tests(), *sorted(Path("/usr/lib/postgresql").glob("*/lib/pgxs/src/test"))]
    return next((place for place in places if (place / "perl").is_dir()), places[0]) / "perl"


def server_directory() -> Path:
    return Path(os.environ["PG_GPU_SANDBOX"]) / "run"


def check_device() -> Result:
    """Caches a table, so that the wrong back end or none at all stops the run at once."""
    start = time.monotonic()
    statements = [
        "CREATE EXTENSION pg_gpu; CREATE TABLE probe AS SELECT 1 AS n",
        "SELECT FROM gpu.cache('probe')",
        "SELECT kind || ': ' || name FROM gpu.devices",
        "DROP TABLE probe; DROP EXTENSION pg_gpu",
    ]
    passed, output = run("psql", "-Atq", "-vON_ERROR_STOP=1", *(f"-c{s}" for s in statements))
    kind = os.environ["PG_GPU_DEVICE"].replace("auto", "cpu|cuda")
    passed = passed and re.search(f"^({kind}): ", output, re.MULTILINE) is not None
    return Result("device", passed, time.monotonic() - start, output.strip())


def pg_regress(suite: str, program: str, inputs: Path, names: list[str]) -> Iterator[Result]:
    outputs = LOGS / suite
    options = [f"--inputdir={inputs}", f"--outputdir={outputs}", "--bindir=", "--dbname=" + suite]
    # A test with no expected file would stop the run.
    for name in names:
        (outputs / "results" / name).parent.mkdir(parents=True, exist_ok=True)
        if not (inputs / f"expected/{name}.out").exists():
            (inputs / f"expected/{name}.out").touch()
    variables = ["-vON_ERROR_STOP=1", f"-vdatabase={suite}", "-vencoding=UTF8"]
    created, output = run("psql", *variables, "-f", "test/regress/include/database.sql")
    if created:
        environment = ["env", "PGOPTIONS=-c track_counts=on"]
        _, output = run(*environment, pgxs_tests() / program, "--use-existing", *options, *names)
    for name in names:
        # PostgreSQL 15 puts the verdict after the name, and later versions before it.
        line = re.search(rf"^(.*) {re.escape(name)} (.*?) *(\d+) ms$", output, re.MULTILINE)
        if line is None:
            yield Result(f"{suite}/{name}", False, 0, output)
            return
        passed = line[1].startswith("ok") or line[2].endswith("... ok")
        files = [inputs / f"expected/{name}.out", outputs / f"results/{name}.out"]
        report = "" if passed else run("diff", "-uN", *files)[1]
        yield Result(f"{suite}/{name}", passed, int(line[3]) / 1000, report)
    run("dropdb", suite)


def regress(tests: list[Path]) -> Iterator[Result]:
    names = ["setup", *map(name_of, tests)]
    return pg_regress("regress", "regress/pg_regress", ROOT / "test/regress", names)


def isolation(tests: list[Path]) -> Iterator[Result]:
    names = [test.stem for test in tests]
    return pg_regress("isolation", "isolation/pg_isolation_regress", ROOT / "test/isolation", names)


def python(name: str, *command: str | Path) -> Result:
    """A Python program that prints a summary, which may begin with "skipped"."""
    start = time.monotonic()
    passed, output = run(sys.executable, *command)
    skipped = passed and output.startswith("skipped")
    return Result(name, passed, time.monotonic() - start, output.strip(), skipped)


def programs(tests: list[Path]) -> Iterator[Result]:
    return (python(f"{test.parent.name}/{test.stem}", test) for test in tests)


def docs(pages: list[Path]) -> Iterator[Result]:
    return (python(f"docs/{page.stem}", "test/docs/check.py", page) for page in pages)


def proved(name: str, start: float, passed: bool, output: str) -> Result:
    """The result of prove. A program that checked nothing, and did not say why, has failed."""
    checks = re.search(r"Tests=([1-9]\d*)", output)
    if passed and checks:
        return Result(name, True, time.monotonic() - start, f"{checks[1]} checks")
    if passed and (skip := re.search(r" skipped: (.*)", output)):
        return Result(name, True, time.monotonic() - start, skip[1], skipped=True)
    return Result(name, False, time.monotonic() - start, output)


def tap(test: Path) -> Result:
    """Runs a copy of the test, since the server's user may be unable to read the checkout."""
    start = time.monotonic()
    home = server_directory() / test.stem
    shutil.copytree(ROOT / "test/tap/lib", home)
    shutil.copy(test, home)
    (home / "device.conf").write_text(f"pg_gpu.device = '{os.environ['PG_GPU_DEVICE']}'\n")
    run("chown", "-R", f"--reference={home.parent}", home)
    environment = {
        "TESTDIR": home,
        "TESTDATADIR": home / "tmp_check",
        "TESTLOGDIR": home / "tmp_check/log",
        "TEMP_CONFIG": home / "device.conf",
        "PG_REGRESS": pgxs_tests() / "regress/pg_regress",
    }
    settings = [f"{name}={value}" for name, value in environment.items()]
    prove = ["prove", f"-I{tap_modules()}", f"-I{home}", test.name]
    passed, output = run("as-server", "env", "-C", home, *settings, *prove)
    if (home / "tmp_check/log").exists():
        shutil.copytree(home / "tmp_check/log", LOGS / "tap", dirs_exist_ok=True)
    if not passed:
        output += run("tail", "-n30", LOGS / f"tap/regress_log_{test.stem}")[1]
    return proved(f"tap/{name_of(test)}", start, passed, output)


def unit(test: Path) -> Result:
    start = time.monotonic()
    program = LOGS / f"unit_{test.stem}"
    passed, output = run(
        *("gcc", "-std=gnu11", "-D_GNU_SOURCE", "-Isrc", "-g", "-O1", "-ffp-contract=off"),
        *("-Wall", "-Wextra", "-Wno-unused-parameter"),
        *("-fsanitize=address,undefined", "-fno-sanitize-recover=all"),
        *("-o", program, test, "-lm"),
    )
    if passed:
        passed, output = run("prove", "--failures", "--exec", "", program)
    return proved(f"unit/{test.stem}", start, passed, output)


FILES = {
    "regress": "test/regress/sql/*/*.sql",
    "isolation": "test/isolation/specs/*.spec",
    "differential": "test/differential/fuzz.py test/differential/joins.py"
    " test/differential/analytics.py test/differential/values.py",
    "docs": "README.md docs/*.md",
    "engine": "test/engine/*.py",
    "protobuf": "test/protobuf/check_*.py",
    "soak": "test/soak/soak.py",
    "tap": "test/tap/*/*.pl",
    "unit": "test/unit/*.c",
}

# These share the sandbox's server. They take turns, since one's open transaction would keep
# another's pages out of the cache.
ON_SERVER: dict[str, Callable[[list[Path]], Iterator[Result]]] = {
    "regress": regress,
    "isolation": isolation,
    "differential": programs,
    "docs": docs,
    "engine": programs,
    "protobuf": programs,
    "soak": programs,
}
STANDALONE: dict[str, Callable[[Path], Result]] = {"tap": tap, "unit": unit}


def choose(patterns: list[str]) -> dict[str, list[Path]]:
    globs = [(suite, glob) for suite, files in FILES.items() for glob in files.split()]
    tests = [(suite, test) for suite, glob in globs for test in sorted(ROOT.glob(glob))]

    def matches(pattern: str, suite: str, test: Path) -> bool:
        names = (suite, test.stem, name_of(test), f"{suite}/{name_of(test)}")
        return any(fnmatch(name, pattern) for name in names)

    for pattern in patterns:
        if not any(matches(pattern, *test) for test in tests):
            sys.exit(f'no suite or test matches "{pattern}"')
    chosen: dict[str, list[Path]] = {}
    for suite, test in tests:
        if any(matches(pattern, suite, test) for pattern in patterns or ["*"]):
            chosen.setdefault(suite, []).append(test)
    return chosen


def skip_icu_tests(chosen: dict[str, list[Path]]) -> Iterator[Result]:
    """Takes them out if the server is built without ICU, as conda-forge's 16 is."""
    if "--without-icu" not in run("pg_config", "--configure")[1]:
        return
    for suite, tests in chosen.items():
        for test in [test for test in tests if NEEDS_ICU.search(test.read_text(errors="replace"))]:
            tests.remove(test)
            yield Result(f"{suite}/{name_of(test)}", True, 0, "the server has no ICU", skipped=True)


def results(chosen: dict[str, list[Path]]) -> Iterator[Result]:
    yield from skip_icu_tests(chosen)
    if set(chosen) != {"unit"}:
        device = check_device()
        yield device
        if not device.passed:
            return
    pool = ThreadPoolExecutor(max(1, len(os.sched_getaffinity(0)) // 2))
    try:
        pending = [
            pool.submit(runner, test)
            for suite, runner in STANDALONE.items()
            for test in chosen.get(suite, [])
        ]
        for suite, runner in ON_SERVER.items():
            if suite in chosen:
                yield from runner(chosen[suite])
        yield from (future.result() for future in pending)
    finally:
        pool.shutdown(cancel_futures=True)


def show(result: Result) -> None:
    verdict = "skip" if result.skipped else "ok" if result.passed else "FAILED"
    line = f"{verdict:6} {result.name:40} {result.seconds:5.1f} s"
    if result.passed:
        print(f"{line}  {result.report}".rstrip(), flush=True)
        return
    log = LOGS / f"{result.name.replace('/', '_')}.failed"
    log.write_text(result.report)
    print(f"{line}  {log.relative_to(ROOT)}")
    print(*result.report.splitlines()[:REPORT_LINES], sep="\n", flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tests", nargs="*", help="SUITE, TEST or SUITE/TEST; * matches anything")
    chosen = choose(parser.parse_args().tests)
    if "PG_GPU_SANDBOX" not in os.environ:
        parser.error('start this through "make test" or tools/sandbox')

    os.chdir(ROOT)
    shutil.rmtree(LOGS, ignore_errors=True)
    LOGS.mkdir()
    passed = failed = skipped = 0
    for result in results(chosen):
        show(result)
        passed += result.passed and not result.skipped
        skipped += result.skipped
        failed += not result.passed
    shutil.copy(server_directory() / "server.log", LOGS)
    print(f"{passed} passed, {failed} failed" + (f", {skipped} skipped" if skipped else ""))
    return int(failed > 0)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
