"""The libraries that N.E.K.O ships, which its plugins import without declaring them.

This table is the only way an import becomes a download: no other name is ever guessed. Upper
bounds hold back a major version that those plugins were not written for. Left out: what nekohost
itself requires, and pyncm-async, whose name its authors have withdrawn from the index.
"""

_WINDOWS = "sys_platform == 'win32'"
_MACOS = "sys_platform == 'darwin'"

_MODULES_BY_REQUIREMENT = {
    "aiofiles": "aiofiles",
    "aiohttp>=3.13,<4": "aiohttp",
    "aiotieba>=4.8": "aiotieba",
    "anthropic": "anthropic",
    "apscheduler>=3.11,<4": "apscheduler",
    "av": "av",
    "backoff": "backoff",
    "beautifulsoup4>=4.12": "bs4",
    "bilibili-api-python>=17.4": "bilibili_api",
    "brotli": "brotli",
    "cachetools>=5.3": "cachetools",
    "certifi": "certifi",
    "charset-normalizer": "charset_normalizer",
    "cryptography>=45": "cryptography",
    "dashscope": "dashscope",
    f"dxcam; {_WINDOWS}": "dxcam",
    "filelock": "filelock",
    "google-genai>=1.56": "google.genai",
    "googletrans>=4.0.2": "googletrans",
    "httpx[socks]>=0.28,<1": "httpx",
    "imagehash": "imagehash",
    "jinja2": "jinja2",
    "jmespath": "jmespath",
    "lxml": "lxml",
    "markdownify": "markdownify",
    "mss": "mss",
    "numpy>=1.26": "numpy",
    "onnxruntime": "onnxruntime",
    "orjson": "orjson",
    "ormsgpack": "ormsgpack",
    "portalocker": "portalocker",
    "protobuf": "google.protobuf",
    "pyautogui": "pyautogui",
    "pycryptodomex": "Cryptodome",
    f"pygetwindow; {_WINDOWS}": "pygetwindow",
    "pyjwt[crypto]>=2.10,<3": "jwt",
    f"pyobjc-framework-applicationservices; {_MACOS}": "ApplicationServices",
    f"pyobjc-framework-cocoa; {_MACOS}": "AppKit Cocoa Foundation objc",
    f"pyobjc-framework-quartz; {_MACOS}": "Quartz",
    "pypdf": "pypdf",
    "pyperclip": "pyperclip",
    "pyrnnoise": "pyrnnoise",
    "pytesseract": "pytesseract",
    "python-dateutil": "dateutil",
    "python-dotenv": "dotenv",
    "python-multipart": "multipart python_multipart",
    "python-osc": "pythonosc",
    "python-xlib; sys_platform == 'linux'": "Xlib",
    f"pywin32; {_WINDOWS}": (
        "pythoncom pywintypes win32api win32clipboard win32com win32con win32crypt win32event"
        " win32file win32gui win32job win32pipe win32process win32security win32ui winerror"
    ),
    f"pywinauto; {_WINDOWS}": "pywinauto",
    "pyyaml>=6": "yaml",
    "pyzmq": "zmq",
    "qrcode>=8.2": "qrcode",
    "rapidocr-onnxruntime>=1.4,<2": "rapidocr_onnxruntime",
    "regex": "regex",
    "requests>=2.32": "requests",
    "rich": "rich",
    "soxr": "soxr",
    "sqlalchemy>=2,<3": "sqlalchemy",
    "tiktoken": "tiktoken",
    "tokenizers": "tokenizers",
    "toml": "toml",
    "tomli": "tomli",
    "tomli-w": "tomli_w",
    "tornado": "tornado",
    "translatepy": "translatepy",
    "twitchio>=3.3,<4": "twitchio",
    "websocket-client": "websocket",
    "websockets>=15,<16": "websockets",
}

SHIPPED = {
    module: requirement
    for requirement, modules in _MODULES_BY_REQUIREMENT.items()
    for module in modules.split()
}
"""The requirement that provides each module."""

NEEDED_BY_INTERNALS = {
    "plugin.plugins._shared.rapidocr": "rapidocr_onnxruntime",
    "utils.internal_http_client": "httpx",
}
"""The module that a part of N.E.K.O needs when it is used. A plugin loads without it."""


def shipped_module(imported: str) -> str | None:
    """The key of `SHIPPED` that the dotted name `imported` falls under, if any."""
    parts = imported.split(".")
    return next((name for name in (parts[0], ".".join(parts[:2])) if name in SHIPPED), None)
