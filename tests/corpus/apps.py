"""The apps, as their makers publish them or as their frameworks build them."""

import sys
from dataclasses import replace

from tests.corpus.running import CORPUS, PACKAGES, PYTHON, App
from tests.support.paths import NODE

OFFICIAL = PACKAGES / "@modelcontextprotocol"
PROJECTS = CORPUS / "projects"
VITE_BUILD = (NODE, str(PACKAGES / "vite" / "bin" / "vite.js"), "build")
MCP_USE = (NODE, str(PACKAGES / "mcp-use" / "dist" / "bin.js"))
STOCK = {"show_stock": {}}
COUNT = {"count_stock": {"shop": "Leith"}}
GREET = {"greet": {"name": "Leith"}}
MAKE_PDF = (sys.executable, "-c", "from PIL import Image; Image.radial_gradient('L').save('page.pdf')")


def example(name, tool, arguments=None, words=(), **more):
    """An example of the ext-apps repository, on stdio."""
    start = (NODE, "dist/index.js", "--stdio", *words)
    return App(OFFICIAL / f"server-{name}", start, {tool: arguments or {}}, view=True, **more)


def reference(name, calls, *words, **more):
    return App(OFFICIAL / f"server-{name}", (NODE, "dist/index.js", *words), calls, **more)


def sdk_example(name, calls, **more):
    start = (NODE, f"dist/esm/examples/server/{name}.js")
    return App(OFFICIAL / "sdk", start, calls, env={"MCP_PORT": "{port}"}, **more)


def vite(view, build=VITE_BUILD):
    return App(PROJECTS / "vite-react", (NODE, "server.js"), STOCK, True, True, build, env={"VIEW": view})


_FASTMCP = App(PROJECTS / "fastmcp", (PYTHON, "server.py"), STOCK | COUNT, env={"PREFAB_BUNDLED_RENDERER": "1"})

APPS = {
    **{f"basic-{kind}": example(f"basic-{kind}", "get-time") for kind in ("preact", "react", "solid", "svelte", "vue")},
    "basic-vanillajs": example("basic-vanillajs", "get-time"),
    "basic-vanillajs-http": reference("basic-vanillajs", {"get-time": {}}, http=True, view=True),
    "budget-allocator": example("budget-allocator", "get-budget-data"),
    "cohort-heatmap": example("cohort-heatmap", "get-cohort-data"),
    "customer-segmentation": example("customer-segmentation", "get-customer-data"),
    "debug": example("debug", "debug-tool"),
    "map": example("map", "show-map", offline=True),
    "scenario-modeler": example("scenario-modeler", "get-scenario-data"),
    "shadertoy": example("shadertoy", "render-shadertoy"),
    "sheet-music": example("sheet-music", "play-sheet-music", offline=True),
    "system-monitor": example("system-monitor", "get-system-info"),
    "transcript": example("transcript", "transcribe"),
    "everything": reference("everything", {"get-tiny-image": {}, "get-resource-links": {}}, "stdio"),
    "everything-http": reference("everything", {"get-tiny-image": {}}, "streamableHttp", http=True),
    "filesystem": reference("filesystem", {"list_directory": {"path": "{home}"}}, "{home}", prepare=MAKE_PDF),
    "memory": reference("memory", {"read_graph": {}}, env={"MEMORY_FILE_PATH": "{home}/memory.jsonl"}),
    "sequential-thinking": reference(
        "sequential-thinking",
        {"sequentialthinking": {"thought": "a", "thoughtNumber": 1, "totalThoughts": 1, "nextThoughtNeeded": False}},
    ),
    "git": App(
        PACKAGES, (PYTHON, "-m", "mcp_server_git"), {"git_status": {"repo_path": "{home}"}}, prepare=("git", "init")
    ),
    "time": App(PACKAGES, (PYTHON, "-m", "mcp_server_time"), {"get_current_time": {"timezone": "Europe/Oslo"}}),
    "sdk-output-schema": sdk_example("mcpServerOutputSchema", {"get_weather": {"city": "Oslo", "country": "NO"}}),
    "sdk-progress": sdk_example("progressExample", {"count": {"n": 2}}),
    "sdk-sessions": sdk_example("simpleStreamableHttp", GREET, http=True),
    "sdk-hono": sdk_example("honoWebStandardStreamableHttp", GREET, http=True),
    "fastmcp": _FASTMCP,
    "fastmcp-http": replace(_FASTMCP, http=True, view=True),
    "fastmcp-ts": App(PROJECTS / "fastmcp-ts", (NODE, "server.js"), COUNT),
    "mcp-use": App(PROJECTS / "mcp-use", (*MCP_USE, "start"), STOCK, True, True, (*MCP_USE, "build")),
    "mcp-use-dev": App(PROJECTS / "mcp-use", (*MCP_USE, "dev", "--no-open", "--no-inspector"), STOCK, True, True),
    "skybridge": App(
        PROJECTS / "skybridge",
        (NODE, "server.js"),
        STOCK,
        http=True,
        view=True,
        build=VITE_BUILD,
        env={"NODE_ENV": "production", "__PORT": "{port}"},
    ),
    "vite-inline": vite("inline"),
    "vite-assets": vite("assets"),
    "vite-dev": vite("dev", build=()),
    "xmcp": App(
        PROJECTS / "xmcp",
        (NODE, "dist/http.js"),
        COUNT,
        http=True,
        build=(NODE, str(PACKAGES / "xmcp" / "dist" / "cli.js"), "build"),
        # xmcp writes the port into its build.
        late_edits=(("dist/http.js", "port:3001", "port:+process.env.PORT"),),
    ),
}
