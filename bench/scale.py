"""Measures how tensorctl starts, and how it scales with the data and the threads.

    python bench/scale.py

It needs 10 GiB in $TMPDIR, and as much free memory for the page cache.
"""
import os
import statistics
import subprocess
import sys
import time

from harness import OURS, TENSORCTL, Job, peak_memory, remove, run, scratch

ROWS = 8192  # of 32 KiB


def start_up():
    commands = {"tensorctl scalar 1": [TENSORCTL, "scalar", "1"], "python -c 'import numpy'": [sys.executable, "-c", "import numpy"]}
    times = {name: [] for name in commands}
    for _ in range(51):
        for name, command in commands.items():
            start = time.perf_counter()
            subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
            times[name].append(time.perf_counter() - start)
    ours, theirs = map(statistics.median, times.values())
    print(f"Start-up, median: {ours * 1e3:.1f} ms against {theirs * 1e3:.0f} ms, or 1/{theirs / ours:.0f}\n")


def make(rows):
    for seed, name in enumerate("ab"):
        run(f"random uniform 0.1 3 --shape {rows},8192 --seed {seed} -t f32 -o {name}.npy")
    os.sync()


def best(command):
    return Job(command, {}, output="out").race(rounds=7)[OURS]


def with_data():
    commands = "add a.npy b.npy", "convert a.npy -t bf16", "exp a.npy", "transpose a.npy"
    figures = {command: [] for command in commands}
    for rows in ROWS, 10 * ROWS:
        make(rows)
        for command in commands:
            figures[command].append((best(command + " --threads 2"), peak_memory(command + " --threads 2 -o out")))
            remove("out")
    print("| On two threads | 256 MiB | 2560 MiB | Ratio | Peak memory |\n|---|--:|--:|--:|--:|")
    for command, ((small, low), (large, high)) in figures.items():
        print(f"| `{command}` | {small * 1e3:.0f} | {large * 1e3:.0f} | {large / small:.1f} | {low:.0f} and {high:.0f} MiB |")


def with_threads():
    make(ROWS)
    counts = [2**i for i in range(os.cpu_count().bit_length())]
    print("\n| Threads | " + " | ".join(map(str, counts)) + " |\n|---|" + "--:|" * len(counts))
    for command in "pow a.npy b.npy", "eval 'sin(x)*tanh(y)+log(x)' x=a.npy y=b.npy":
        print(f"| `{command}` | " + " | ".join(f"{best(f'{command} --threads {n}') * 1e3:.0f}" for n in counts) + " |")


if __name__ == "__main__":
    start_up()
    with scratch():
        with_data()
        with_threads()
