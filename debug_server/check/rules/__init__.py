"""The rules. `view.uri` is in `view.py`, and `rpc.id` in `rpc/`. Importing this package registers them all."""

import importlib
import pkgutil

for module in pkgutil.walk_packages(__path__, f"{__name__}."):
    importlib.import_module(module.name)
