"""Running the page's server until Ctrl-C."""

import threading
import webbrowser
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from phytospec.viewer.server import Server
from phytospec.viewer.workspace import Workspace


def serve(workspace: Workspace, port: int, browser: bool) -> None:
    with Server(workspace, port) as server, TemporaryDirectory() as private:
        print(
            f"Open {server.url}\nLabels are saved in {workspace.folder}. Ctrl-C stops.", flush=True
        )
        if browser:
            # Other users can read a browser's command line, so the token goes through a file.
            page = Path(private) / "phytospec.html"
            page.write_text(f'<meta http-equiv="refresh" content="0; url={server.url}">', "utf-8")
            threading.Thread(target=webbrowser.open, args=[page.as_uri()], daemon=True).start()
        with suppress(KeyboardInterrupt):
            server.serve_forever()
        workspace.close()
