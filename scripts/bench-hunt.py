#!/usr/bin/env python3
"""Measures how often and how soon `hunt` finds what is known to be there, and prints the table in docs/measurements.md."""

import argparse
import re
import statistics
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

KAFKALAB = Path(__file__).resolve().parent.parent / "bin" / "kafkalab"
FOUND = 1


ALL_KINDS = (
    "lost unseen duplicate conflicting_offset rejected_read aborted_read read_before_commit send_backwards poll_backwards "
    "poll_skip key_reordered torn_transaction two_owners unsent lost_commit stuck protocol"
)


@dataclass(frozen=True)
class Case:
    flags: str
    seconds: int
    # The hunt searches past every other kind of finding.
    kinds: str = ALL_KINDS


OVERTAKEN = "--client java --workload transactions"
ZOOKEEPER = KAFKALAB.parent.parent / "examples" / "clusters" / "zookeeper.yaml"
CASES = {
    "KAFKA-17754": Case("--client librdkafka --workload transactions", 300, "aborted_read read_before_commit torn_transaction unseen"),
    "acks=1": Case("--acks 1", 120, "lost conflicting_offset"),
    "no-idempotence": Case("--idempotence off", 120, "duplicate key_reordered send_backwards"),
    "unclean": Case("--topic-set unclean.leader.election.enable=true --topic-set min.insync.replicas=1", 120),
    "hanging": Case(f"--workload transactions --cluster {ZOOKEEPER}", 300, "stuck"),
    "hanging-fixed": Case("--workload transactions --kafka 3.9.1", 300, "stuck"),
    "KAFKA-18202": Case(f"{OVERTAKEN} --kafka 4.0.2", 300, "lost send_backwards key_reordered"),
    "KAFKA-18202-fixed": Case(f"{OVERTAKEN} --kafka 4.1.0", 300, "lost send_backwards key_reordered"),
    "KAFKA-15591": Case("--client java --workload queue", 300, "lost send_backwards key_reordered"),
    "KAFKA-20634": Case("--workload queue", 300, "lost_commit"),
    "last-replica": Case("--workload queue --kafka 4.0.2", 300, "lost conflicting_offset"),
    "last-replica-fixed": Case("--workload queue", 300, "lost conflicting_offset"),
    "safe-franz-go": Case("--kafka 4.4.0", 360),
    "safe-java": Case("--kafka 4.4.0 --client java", 360),
}


def hunt(out: Path, *flags: str) -> int:
    out.parent.mkdir(parents=True, exist_ok=True)
    with Path(f"{out}.log").open("w") as log:
        return subprocess.run([KAFKALAB, "hunt", "--out", out, *flags], stdout=log, stderr=log, check=False).returncode


def measure(name: str, seeds: range, shrink: int, inject: str, folder: Path) -> str:
    case = CASES[name]
    took: list[int] = []
    faults: list[int] = []
    kinds: set[str] = set()
    recurred = unjudged = 0
    for seed in seeds:
        out = folder / f"{name}-{seed}"
        flags = [*case.flags.split(), "--seed", str(seed), "--duration", f"{case.seconds}s"]
        if inject:
            flags += ["--inject", inject]
        if others := set(ALL_KINDS.split()) - set(case.kinds.split()):
            flags += ["--keep-going", ",".join(sorted(others))]
        status = hunt(out, *flags, *(["--shrink-for", f"{shrink}s"] if shrink else ["--no-shrink"]))
        unjudged += status not in (0, FOUND)
        if status != FOUND:
            continue
        summary = (out / "hunt.txt").read_text()
        seen = set(re.findall(r"(?m)^  ([a-z_]+): ", summary))
        kinds |= seen
        if not seen & set(case.kinds.split()):
            continue
        minutes, seconds = re.findall(r"The search took (?:(\d+)m)?(\d+)s", summary)[0]
        took.append(60 * int(minutes or 0) + int(seconds))
        if shrink:
            faults.append((out / "repro.yaml").read_text().count("- {at:"))
            recurred += hunt(folder / f"{name}-{seed}-replay", "--replay", str(out / "repro.yaml")) == FOUND
    cells = [
        name,
        f"{sum(seconds <= case.seconds for seconds in took)} of {len(seeds)} in {case.seconds} s",
        f"{statistics.median(took):.0f} s" if took else "",
        ", ".join(sorted(kinds)),
        f"{sum(left <= 3 for left in faults)} of {len(faults)}" if faults else "",
        f"{recurred} of {len(faults)}" if faults else "",
        str(unjudged),
    ]
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--case", action="append", choices=CASES, help="may be repeated (default all)")
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--first-seed", type=int, default=1)
    parser.add_argument("--shrink", type=int, default=120, metavar="SECONDS", help="for each finding; 0 only searches")
    parser.add_argument("--inject", default="", metavar="FAULTS", help="draw only these, and not the default mix")
    parser.add_argument("--out", type=Path, default=Path("results") / time.strftime("hunt-%Y%m%d-%H%M%S"))
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.seeds)
    print("| Case | Found | Median | Kinds | Shrunk to 3 faults | Replays that recurred | Hunts that broke |")
    print("|---|---|---|---|---|---|---|")
    for name in options.case or CASES:
        print(measure(name, seeds, options.shrink, options.inject, options.out), flush=True)
    print(f"\nThe run folders are in {options.out}. Read each hunt.txt: two bugs can give the same kind of finding.")


if __name__ == "__main__":
    main()
