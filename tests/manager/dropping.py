import io
import zipfile

DROP = """([name, bytes]) => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
  document.body.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true, cancelable: true}));
}"""


def drop_plugin(page, folder):
    """Drop the folder's files on the page as a zip, and return the dialog that opens."""
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as zipped:
        for file in folder.iterdir():
            zipped.write(file, f"{folder.name}/{file.name}")
    page.evaluate(DROP, [f"{folder.name}.zip", list(archive.getvalue())])
    return page.get_by_role("dialog")
