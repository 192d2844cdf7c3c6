import argparse
import os
import platform

from tests.bench import commands, dashboard, proxy, scaling, versus

parser = argparse.ArgumentParser(
    prog="python -m tests.bench", description="Prints the tables of docs/reference/performance.md."
)
parser.add_argument("parts", nargs="*", help="which parts to run; all by default")
parser.add_argument("--seconds", type=float, default=3, help="the length of each round of load")
options = parser.parse_args()

PARTS = {
    "throughput": lambda: versus.throughput(options.seconds),
    "connections": lambda: versus.by_connections(options.seconds),
    "shutdown": versus.shutdown,
    "start-up": versus.start_up,
    "sizes": scaling.result_sizes,
    "types": lambda: scaling.content_types(options.seconds),
    "commands": commands.command_times,
    "dashboard": dashboard.dashboard_times,
    "proxy": lambda: proxy.targets(options.seconds),
}
if unknown := set(options.parts) - set(PARTS):
    parser.error(f"no part is named {', '.join(unknown)}; there are {', '.join(PARTS)}")

print(
    f"Python {platform.python_version()}, {platform.machine()}, {os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}\n"
)
for part in options.parts or PARTS:
    PARTS[part]()
