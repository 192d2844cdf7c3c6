"""The names that this server gives its tools, resources and metadata."""

DEBUG_TOOL = "debug-tool"
# How its description begins, by which the scripted model knows it under any name.
DEBUG_TOOL_PURPOSE = "Returns a result of the shape that you ask for"
REFRESH_TOOL = "debug-refresh"
LOG_TOOL = "debug-log"
MODEL_ONLY_TOOL = "debug-model-only"
REPORT_TOOL = "debug-report"
TOUR_PROMPT = "debug-tour"
SAMPLE_PROMPT = "debug-sample"

VIEW_URI = "ui://debug-tool/mcp-app.html"
VARIANT_VIEW_PREFIX = "ui://debug-tool/variants/"
SAMPLE_PREFIX = "debug://sample/"
SAMPLE_URI = f"{SAMPLE_PREFIX}welcome.txt"
SENT_PREFIX = "debug://sent/"

# The login's place, its tool for a step-up, and the clients that it knows beforehand. None of this is secret.
LOGIN_MOUNT = "auth"
WRITE_TOOL = "debug-write"
CLIENT_ID = "debug-client"
CLIENT_SECRET = "debug-secret"
PUBLIC_CLIENT_ID = "debug-public-client"
CLIENT_DOCUMENT = "https://debug-server.invalid/client.json"

NOTICE_KEY = "debug-server/notice"
NO_VARIANT = "none"
DEFAULT_RUN = "default"
