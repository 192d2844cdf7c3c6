"""Where this server keeps the assets that a view loads, to show what the host's CSP lets through."""

PROBE_PREFIX = "/probe/"

PROBE_PATHS = {
    "image": f"{PROBE_PREFIX}image.png",
    "script": f"{PROBE_PREFIX}script.js",
    "style": f"{PROBE_PREFIX}style.css",
    "font": f"{PROBE_PREFIX}font.ttf",
    "media": f"{PROBE_PREFIX}sound.wav",
    "frame": f"{PROBE_PREFIX}frame.html",
    "fetch": f"{PROBE_PREFIX}data.json",
}
