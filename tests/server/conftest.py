import pytest

from support import serve, write_plugin

SAMPLE = """
@plugin_entry()
async def echo(self, text: str = "", count: int = 0, flag: bool = False, items: list[int] = [], free=None):
    self.logger.info("echo {}", text)
    return Ok([text, count, flag, items, free])

@plugin_entry()
async def fail(self):
    return Err(SdkError("no luck", code="UNLUCKY", details={"tries": 1}))

@plugin_entry()
async def boom(self):
    raise ValueError("it broke")

@plugin_entry(timeout=0)
async def wait(self, label=""):
    await self.export_push(export_type="text", text="begun")
    await self.run_update(progress=0.5, stage="waiting")
    try:
        await asyncio.Future()
    finally:
        self.logger.info("{} stopped waiting", label)

@plugin_entry()
async def big(self, size):
    return "x" * size

@plugin_entry()
async def upload(self):
    import io
    from PIL import Image
    Image.new("RGB", (4, 4)).save(file := io.BytesIO(), "PNG")
    self.report_status({"status": "uploading"})
    return await self.ctx.images.upload(file.getvalue(), timeout=30)

@plugin_entry()
def publish(self, name):
    self.data_path("site").mkdir(parents=True, exist_ok=True)
    self.data_path("site", name).write_text(f"This is {name}.")
    return self.register_static_ui(self.data_path("site"))

@plugin_entry()
async def port(self):
    return os.environ["NEKO_USER_PLUGIN_SERVER_PORT"]
"""


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    settings = "[search]\ntimeout = 30\nsince = 2020-01-02\n[other]\nkept = 1"
    return write_plugin(tmp_path_factory.mktemp("プラグイン"), SAMPLE, manifest=settings)


@pytest.fixture(scope="module")
def server(tmp_path_factory, sample):
    with serve(tmp_path_factory.mktemp("データ"), sample, "--examples") as server:
        yield server
