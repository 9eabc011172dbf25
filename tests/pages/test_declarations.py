import json
import subprocess
import sys
from importlib.util import find_spec

import pytest

from pages.embedding import DENO_RUN, WEB
from support import EXAMPLES


@pytest.mark.skipif(
    sys.platform == "win32" and not find_spec("deno"), reason="Deno is not installed"
)
def test_the_shipped_types_accept_the_example_and_catch_a_mistake(client, tmp_path):
    (tmp_path / "plugin-ui.d.ts").write_bytes(client.get("/assets/plugin-ui.d.ts").content)
    (tmp_path / "wrong.tsx").write_text(
        'import { Button } from "@neko/plugin-ui";\n<Button tone="loud" />;'
    )
    options = {"strict": True, "noEmit": True, "jsx": "preserve", "module": "preserve"}
    paths = {"@neko/plugin-ui": ["./plugin-ui.d.ts"]}
    config = {
        "compilerOptions": {
            **options,
            "target": "esnext",
            "skipDefaultLibCheck": True,
            "paths": paths,
        },
        "include": ["wrong.tsx", (EXAMPLES / "focus_timer/ui").as_posix()],
    }
    (tmp_path / "tsconfig.json").write_text(json.dumps(config))
    tsc = [*DENO_RUN, "node_modules/typescript/lib/tsc.js"]
    checked = subprocess.run([*tsc, "-p", tmp_path], cwd=WEB, capture_output=True, text=True)
    errors = [line for line in checked.stdout.splitlines() if "error TS" in line]
    assert ["wrong.tsx(2," in error for error in errors] == [True], checked.stdout + checked.stderr
