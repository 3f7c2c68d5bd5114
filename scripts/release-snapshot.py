#!/usr/bin/env python3
"""`make release-snapshot`: records what a release promises, for `make test-released`. See docs/contributing/releasing.md."""

import argparse
import gzip
import json
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TESTDATA = ROOT / "harness/tests/released/testdata"
PUBLIC = re.compile(r"module|kafkalab/(harness|experiments)/[^/]+\.x")
# Of a history, compressed. A result with a larger one is left out.
MOST_BYTES = 12_000


def run(checkout: Path, *command: str | Path) -> str:
    return subprocess.run(command, cwd=checkout, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


def write_api(checkout: Path, apidiff: Path, work: Path) -> None:
    run(checkout, apidiff, "-m", "-w", work / "api.zip", "kafkalab")
    folders = [str(checkout), *run(checkout, "go", "env", "GOMODCACHE", "GOCACHE", "GOROOT").splitlines()]
    with zipfile.ZipFile(work / "api.zip") as whole, zipfile.ZipFile(TESTDATA / "api.zip", "w") as public:
        for name in filter(PUBLIC.fullmatch, sorted(whole.namelist())):
            data = whole.read(name)
            # Export data names each source file, and has offsets, so a path must keep its length.
            for folder in map(str.encode, folders):
                data = data.replace(folder, b"_" * len(folder))
            public.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)


def write_commands(checkout: Path, work: Path) -> None:
    test = "harness/cli/released_test.go"
    (work / "overlay.json").write_text(json.dumps({"Replace": {str(checkout / test): str(ROOT / test)}}))
    run(checkout, "go", "test", "-vet=off", "-overlay", work / "overlay.json", "./harness/cli", "-run", "TestReleased",
        "-args", "-write-commands", TESTDATA / "commands.txt")


def copy_small_results(source: Path, to: Path) -> None:
    stored = json.loads((source / "run.json").read_text())
    if stored["state"] != "finished":
        sys.exit(f"release-snapshot: {source} is not a finished run")
    stored["results"] = [
        r for r in stored["results"]
        if r["outcome"] == "pass" and len(gzip.compress((source / r["history"]).read_bytes())) <= MOST_BYTES
    ]
    stored["planned"] = len(stored["results"])
    for result in stored["results"]:
        folder = Path(result["history"]).parent
        shutil.copytree(source / folder, to / folder)
    (to / "run.json").write_text(json.dumps(stored, indent=1))


def write_stored(checkout: Path, source: Path | None, work: Path) -> None:
    lab, stored = checkout / "bin/kafkalab", work / "stored"
    if not source:
        source = work / "all"
        run(work, lab, "run", "--suite", "all", "--out", source)
    copy_small_results(source.resolve(), stored / "catalogue")
    run(stored, lab, "bench", "--backend", "kfake", "--records", "200", "--client", "batch,franz-go", "--out", "bench")
    (work / "scenario.yaml").write_text("duration: 3s\nload: {rate: 50}\nfaults: [{at: 1s, do: drop-response, who: load}]\n")
    run(work, lab, "chaos", "scenario.yaml", "--backend", "kfake", "--out", stored / "chaos")
    for name in run(checkout, "git", "ls-files", "examples/chaos/*.yaml", "examples/faults", "results/baseline").splitlines():
        copy = stored / name.removeprefix("results/")
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(checkout / name, copy)

    def without_owner_or_reports(entry: tarfile.TarInfo) -> tarfile.TarInfo | None:
        entry.uid, entry.gid, entry.uname, entry.gname, entry.mtime = 0, 0, "", "", 0
        return None if Path(entry.name).name in ("report.html", "report.md", "junit.xml", "logs") else entry

    commit = run(checkout, "git", "rev-parse", "--short=7", "HEAD")
    with tarfile.open(TESTDATA / f"stored-{commit}.tar.gz", "w:gz") as archive:
        archive.add(stored, ".", filter=without_owner_or_reports)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("apidiff", type=Path)
    parser.add_argument("--checkout", type=Path, default=ROOT, help="the release, with bin/kafkalab built (default this one)")
    parser.add_argument("--run", type=Path, help="its run of the whole catalogue (default a new one)")
    args = parser.parse_args()
    checkout = args.checkout.resolve()
    with tempfile.TemporaryDirectory() as work:
        write_api(checkout, args.apidiff.resolve(), Path(work))
        write_commands(checkout, Path(work))
        write_stored(checkout, args.run, Path(work))


if __name__ == "__main__":
    main()
