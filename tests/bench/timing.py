import subprocess
import time

from tests.support.paths import ROOT


def seconds_for(action):
    began = time.perf_counter()
    action()
    return time.perf_counter() - began


def command_seconds(command):
    def run():
        done = subprocess.run(command, cwd=ROOT, capture_output=True)
        assert done.returncode in (0, 1), done.stderr.decode()

    return seconds_for(run)


def print_table(heads, rows):
    for cells in (heads, ["---"] * len(heads), *rows):
        print(f"| {' | '.join(cells)} |")
    print(flush=True)
